"""A guess at what a function is: an entry's form, with each operand tied to one of its parameters."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from string import Template

from calib.offload.catalogue.entries import Entry, Form, Operand, Options
from calib.offload.parse.c_types import Signature, Type, members_of
from calib.offload.parse.functions import Function

MOST_PARAMETERS = 8


@dataclass(frozen=True)
class Slot:
    """An operand's parameter, or a member of the structure that one points at. `text` is that in C.

    `bits` are its own, or an element's. A length `is_end` if it is given as a pointer to the data's end.
    """

    operand: Operand
    parameter: int
    text: str
    bits: int
    is_signed: bool = False
    is_member: bool = False
    is_end: bool = False

    @property
    def largest(self) -> int:
        return (1 << self.bits - self.is_signed) - 1

    @property
    def argument(self) -> str:
        """`text`, cast to the type that the new code takes."""
        kind = self.operand.kind
        bits = min(self.bits, self.operand.bits) if kind == "word" else 64
        if kind not in ("length", "word") or (self.bits == bits and not self.is_signed):
            return self.text
        return f"(size_t){self.text}" if kind == "length" else f"(uint{bits}_t){self.text}"


@dataclass(frozen=True)
class Binding:
    """`slots` are by the operands' names. `result` is what a form with no value returns.

    Calls keep the original if a parameter in `may_be_null` is null, or a length reaches its `limits`.
    """

    function: str
    signature: Signature
    entry: Entry
    form: Form
    slots: Mapping[str, Slot]
    options: Options
    result: str = ""
    may_be_null: tuple[int, ...] = ()
    limits: tuple[tuple[str, int], ...] = ()

    def of_kind(self, *kinds: str) -> dict[str, Slot]:
        return {role: each for role, each in self.slots.items() if each.operand.kind in kinds}

    @cached_property
    def lengths(self) -> dict[str, Slot]:
        return self.of_kind("length")

    @cached_property
    def memory(self) -> dict[str, Slot]:
        return self.of_kind("read", "written")

    @cached_property
    def width(self) -> int:
        return next((each.bits // 8 for each in self.memory.values()), 1)

    @cached_property
    def layout(self) -> tuple[object, ...]:
        """Guesses that agree in this are given the same inputs."""
        names = re.findall(r"\w+", " ".join(each.operand.size for each in self.slots.values()))
        places = ((e.operand, e.parameter, e.bits, e.is_member, e.is_end) for e in self.slots.values())
        return *places, *(value for name, value in self.options.items() if name in names)

    @property
    def pairs(self) -> list[tuple[Slot, Slot]]:
        """The operands that must not overlap, with a written one first."""
        pairs = combinations([*self.of_kind("written").values(), *self.of_kind("read").values()], 2)
        return [(a, b) for a, b in pairs if a.operand.kind == "written" and a.parameter != b.parameter]

    def statements(self, fast: str) -> list[str]:
        text = _tidy(Template(self.form.value or self.form.call).substitute(self._holes(), fast=fast))
        if self.form.value:
            is_same = self.entry.function.startswith(f"{self.signature.returned} ")
            # An inverted word keeps its own width, however wide the result is.
            return [f"return {text};" if is_same else f"return ({self.signature.returned}){text};"]
        lines = text.splitlines()
        return lines if lines[-1].startswith("return") else [*lines, f"return {self.result}".rstrip() + ";"]

    def conditions(self, fast: str, constant: str) -> list[str]:
        """Those under which the statements may stand for the function, on a processor that can run them."""
        found = [self.signature.names[each] for each in self.may_be_null]
        for slot in self.slots.values():
            if (operand := slot.operand).kind == "length":
                # The hint keeps jumps off the path of short calls, which can least afford them.
                long_enough = f"__builtin_expect({slot.text} >= {constant}, 0)"
                found.append(long_enough if operand.switches else f"{slot.text} > 0")
            elif operand.kind == "choice":
                found.append(f"({' || '.join(f'{slot.text} == {each}' for each in operand.among)})")
            elif operand.whole and slot.bits > operand.bits:
                found.append(f"{slot.text} >> {operand.bits} == 0")
        for role, limit in self.limits:
            found.append(f"{self.slots[role].text} < {limit:#x}{'l' * (limit >= 1 << 31)}")
        for one, other in self.pairs:
            apart = f"{fast}_apart({one.text}, {self._size(one)}, {other.text}, {self._size(other)})"
            same = f"(const void *){one.text} == (const void *){other.text}"
            found.append(f"({same} || {apart})" if self.slots.get(one.operand.may_be) is other else apart)
        return found

    def _holes(self) -> dict[str, int | str]:
        return {**self.options, **{role: e.argument for role, e in self.slots.items()}, "width": self.width}

    def _size(self, slot: Slot) -> str:
        holes = self._holes() | {role: f"(size_t){e.text}" for role, e in self.of_kind("choice").items()}
        return _tidy(re.sub(r"\w+", lambda word: str(holes.get(word[0], word[0])), slot.operand.size))


def bindings(function: Function, entry: Entry) -> Iterator[Binding]:
    """Every way in which the parameters, all of them, could be the operands of one of the entry's forms."""
    signature = function.signature
    for form in entry.forms if len(signature.names) <= MOST_PARAMETERS else ():
        if form.value and signature.result.kind != "integer":
            continue
        for chosen in product(*(_slots_for(each, function) for each in form.operands.values())):
            if slots := _if_consistent(dict(zip(form.operands, chosen, strict=True)), signature):
                for *values, result in product(*form.choose.values(), _results(form, signature, slots)):
                    options = dict(zip(form.choose, values, strict=True))
                    yield Binding(function.name, signature, entry, form, slots, options, str(result))


def _slots_for(operand: Operand, function: Function) -> Iterator[Slot]:
    for at, (name, held) in enumerate(zip(function.signature.names, function.signature.types, strict=True)):
        target = held.element.kind if held.kind == "pointer" else ""
        if not operand.is_memory:
            if held.kind == "integer" and held.bits in operand.of:
                yield Slot(operand, at, name, held.bits, held.is_signed)
            elif operand.kind == "length" and target in ("integer", "void"):
                yield Slot(operand, at, name, 64, True, is_end=True)
        elif target == "structure" and not _varies(operand):
            for member, inner in members_of(held.element, function.unit).items():
                is_one = inner.kind == "integer" and operand.size == str(inner.bits // 8)
                is_array = inner.kind == "array" and inner.element.kind == "integer" and operand.size != "4"
                if (is_one or is_array) and _holds(inner.element, operand):
                    text = f"{'&' * is_one}{name}->{member}"
                    yield Slot(operand, at, text, inner.element.bits, is_member=True)
        elif target in ("integer", "void") and _holds(held.element, operand):
            yield Slot(operand, at, name, held.element.bits)


def _varies(operand: Operand) -> bool:
    """Whether its size depends on a length. A structure's member has room for any choice of rounds."""
    return bool(re.search(r"\b(?!rounds|key_bits)[a-z]", operand.size))


def _holds(element: Type, operand: Operand) -> bool:
    return element.bits in operand.of and (operand.kind == "read" or not element.is_const)


def _if_consistent(slots: dict[str, Slot], signature: Signature) -> dict[str, Slot]:
    """Empty unless they use each parameter, and none twice. A pointer to the end becomes a difference."""
    places = {each.text if each.is_member else each.parameter for each in slots.values()}
    if len(places) < len(slots) or len({each.parameter for each in slots.values()}) < len(signature.names):
        return {}
    varying = [each for each in slots.values() if _varies(each.operand)]
    if any("width" in each.operand.size for each in varying) and len({each.bits for each in varying}) > 1:
        return {}
    for role, slot in slots.items():
        if slot.is_end:
            if len(varying) != 1 or varying[0].parameter != slot.parameter - 1 or role == "blocks":
                return {}
            # C subtracts only pointers to one type, and for pointers to rows it would count rows.
            pointers = (signature.types[each.parameter] for each in (*varying, slot))
            start, end = (replace(each.inner or each, is_const=False) for each in pointers)
            if start != end or start.kind == "array":
                return {}
            cast = "(const char *)" * (start.kind == "void")
            slots[role] = replace(slot, text=f"({cast}{slot.text} - {cast}{varying[0].text})")
    return slots


def _results(form: Form, signature: Signature, slots: Mapping[str, Slot]) -> list[int | str]:
    if form.value or signature.result.kind == "void":
        return [""]
    if signature.result.kind == "pointer":
        return [each.text for each in slots.values() if each.operand.kind == "written"]
    lengths = [each.text for each in slots.values() if each.operand.kind == "length"]
    return [0, 1, *lengths[:1]] if signature.result.kind == "integer" else []


def _tidy(text: str) -> str:
    return re.sub(r"\*&(?=\w+->)| \* 1\b(?!\.)", "", text)
