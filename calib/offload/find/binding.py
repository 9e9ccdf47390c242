"""A guess at what a function is: an entry's form, with each operand tied to one of its parameters."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product
from string import Template

from calib.offload.catalogue.entries import Entry, Form, Operand, Options
from calib.offload.parse.c_types import Signature, Type, members_of
from calib.offload.parse.unit import Unit

MOST_PARAMETERS = 8


@dataclass(frozen=True)
class Slot:
    """A parameter, or a member of the structure that it points at. `bits` are its own, or an element's.

    A length can be given as the `end` of the data.
    """

    parameter: int
    text: str
    bits: int
    is_signed: bool = False
    is_member: bool = False
    is_end: bool = False

    @property
    def largest(self) -> int:
        return (1 << (63 if self.is_end else self.bits - self.is_signed)) - 1


@dataclass(frozen=True)
class Binding:
    """`result` is what a form with no value returns. The original outlives a null in `may_be_null`.

    It cuts short or refuses each length in `limits`, from the value that is given.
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

    def roles(self, *kinds: str) -> list[str]:
        return [role for role, each in self.form.operands.items() if each.kind in kinds]

    @property
    def width(self) -> int:
        return self.slots[self.roles("read", "written")[0]].bits // 8 if self.roles("read", "written") else 1

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The operands that must not overlap, with a written one first."""
        return [
            (one, other)
            for one, other in combinations([*self.roles("written"), *self.roles("read")], 2)
            if one in self.roles("written") and self.slots[one].parameter != self.slots[other].parameter
        ]

    def statements(self, fast: str) -> list[str]:
        holes = {**self.options, **self._texts(), "fast": fast, "width": self.width}
        text = _tidy(Template(self.form.value or self.form.call).substitute(holes))
        if self.form.value:
            is_same = self.entry.function.startswith(f"{self.signature.returned} ")
            # An inverted word keeps its own width, however wide the result is.
            return [f"return {text};" if is_same else f"return ({self.signature.returned}){text};"]
        lines = text.splitlines()
        return lines if lines[-1].startswith("return") else [*lines, f"return {self.result}".rstrip() + ";"]

    def conditions(self, fast: str, constant: str) -> list[str]:
        """Under which the statements may stand for the function, on a processor that can run them."""
        found = [self.signature.names[each] for each in self.may_be_null]
        for role, operand in self.form.operands.items():
            slot = self.slots[role]
            if operand.kind == "length":
                # The hint keeps jumps off the path of short calls, which can least afford them.
                long_enough = f"__builtin_expect({slot.text} >= {constant}, 0)"
                found.append(long_enough if operand.switches else f"{slot.text} > 0")
            elif operand.kind == "choice":
                found.append(f"({' || '.join(f'{slot.text} == {each}' for each in operand.among)})")
            elif operand.whole and slot.bits > operand.bits:
                found.append(f"{slot.text} >> {operand.bits} == 0")
        found += [
            f"{self.slots[role].text} < {limit:#x}{'l' * (limit >= 1 << 31)}" for role, limit in self.limits
        ]
        for one, other in self.pairs:
            first, second = self.slots[one].text, self.slots[other].text
            apart = f"{fast}_apart({first}, {self._size(one)}, {second}, {self._size(other)})"
            same = f"(const void *){first} == (const void *){second}"
            found.append(f"({same} || {apart})" if self.form.operands[one].may_be == other else apart)
        return found

    def _texts(self) -> dict[str, str]:
        texts = {}
        for role, operand in self.form.operands.items():
            slot = self.slots[role]
            bits = min(slot.bits, operand.bits) if operand.kind == "word" else 64
            is_exact = operand.is_memory or (slot.bits == bits and not slot.is_signed)
            cast = "size_t" if operand.kind == "length" else f"uint{bits}_t"
            texts[role] = slot.text if is_exact or operand.kind == "choice" else f"({cast}){slot.text}"
        return texts

    def _size(self, role: str) -> str:
        names = {**self.options, **self._texts(), "width": self.width}
        names |= {each: f"(size_t){self.slots[each].text}" for each in self.roles("choice")}
        size = self.form.operands[role].size
        return _tidy(re.sub(r"\w+", lambda word: str(names.get(word[0], word[0])), size))


def bindings(function: str, signature: Signature, entry: Entry, unit: Unit) -> Iterator[Binding]:
    """Every way in which the parameters, all of them, could be the operands of one of the entry's forms."""
    for form in entry.forms if len(signature.names) <= MOST_PARAMETERS else ():
        if form.value and signature.result.kind != "integer":
            continue
        fitting = [list(slots_for(each, signature, unit)) for each in form.operands.values()]
        for chosen in product(*fitting):
            slots = dict(zip(form.operands, chosen, strict=True))
            if slots := _if_whole(slots, form, signature):
                for *values, result in product(*form.choose.values(), _results(form, signature, slots)):
                    options = dict(zip(form.choose, values, strict=True))
                    yield Binding(function, signature, entry, form, slots, options, str(result))


def slots_for(operand: Operand, signature: Signature, unit: Unit) -> Iterator[Slot]:
    for at, (name, held) in enumerate(zip(signature.names, signature.types, strict=True)):
        if not operand.is_memory:
            if held.kind == "integer" and held.bits in operand.of:
                yield Slot(at, name, held.bits, held.is_signed)
            elif (
                operand.kind == "length"
                and held.kind == "pointer"
                and held.element.kind in ("integer", "void")
            ):
                yield Slot(at, name, 64, True, is_end=True)
        elif held.kind == "pointer" and held.element.kind == "structure":
            for member, inner in members_of(held.element, unit).items() if not _varies(operand) else ():
                is_one = inner.kind == "integer" and operand.size == str(inner.bits // 8)
                if (is_one or (inner.kind == "array" and operand.size != "4")) and _holds(
                    inner.element, operand
                ):
                    yield Slot(at, f"{'&' * is_one}{name}->{member}", inner.element.bits, is_member=True)
        elif held.kind == "pointer" and (held.element.kind == "void" or _holds(held.element, operand)):
            is_open = held.element.kind != "void" or 8 in operand.of
            if is_open and not (operand.kind == "written" and held.element.is_const):
                yield Slot(at, name, held.element.bits)


def _varies(operand: Operand) -> bool:
    """A member has a fixed size, which a choice of rounds stays within."""
    return bool(re.search(r"\b(?!rounds|key_bits)[a-z]", operand.size))


def _holds(element: Type, operand: Operand) -> bool:
    is_open = operand.kind == "read" or not element.is_const
    return element.kind == "integer" and element.bits in operand.of and is_open


def _if_whole(slots: dict[str, Slot], form: Form, signature: Signature) -> dict[str, Slot]:
    places = {each.text if each.is_member else each.parameter for each in slots.values()}
    if len(places) < len(slots) or len({each.parameter for each in slots.values()}) < len(signature.names):
        return {}
    varying = [each for role, each in slots.items() if _varies(form.operands[role])]
    if any("width" in each.size for each in form.operands.values()) and len({e.bits for e in varying}) > 1:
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
            text = f"({cast}{slot.text} - {cast}{varying[0].text})"
            slots[role] = Slot(slot.parameter, text, 64, True, is_end=True)
    return slots


def _results(form: Form, signature: Signature, slots: Mapping[str, Slot]) -> list[int | str]:
    if form.value or signature.result.kind == "void":
        return [""]
    if signature.result.kind == "pointer":
        return [each.text for role, each in slots.items() if form.operands[role].kind == "written"]
    lengths = [each.text for role, each in slots.items() if form.operands[role].kind == "length"]
    return [0, 1, *lengths[:1]] if signature.result.kind == "integer" else []


def _tidy(text: str) -> str:
    return re.sub(r"\*&(?=\w+->)| \* 1\b(?!\.)", "", text)
