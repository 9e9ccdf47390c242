"""Unrolls loops, putting each item in place of its variable, and checks the length of names and strings."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from calib.core.position import Position
from calib.core.units import unit_names
from calib.spec import limits, syntax
from calib.spec.diagnostics import Diagnostics
from calib.spec.syntax import Call, Clause, Compound, Name, Quantity, Statement, Text, Value, Word

Bindings = Mapping[str, Value]

_SPLICE = re.compile(r"\$\{(\w+)\}")
_NUMBER_FIRST = re.compile(r"[0-9][\w.]*")
_NAME = re.compile(r"[^\W\d]\w*")


class _Faulty(Exception):
    """The statement has been reported, and is left out."""


class Unroller:
    """Its counts run over all the files of one spec."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._statements = 0
        self._terms = 0

    def unroll(self, statements: syntax.Statements) -> syntax.Statements:
        for statement in statements:
            self._statements += _unrolled_length(statement)
            if self._statements > limits.STATEMENTS:
                message = f"a spec may hold {limits.STATEMENTS:,} statements once its loops are unrolled"
                raise limits.PastLimit(statement.at, message)
        return tuple(self._block(statements, {}))

    def _block(self, statements: syntax.Statements, bound: Bindings) -> Iterator[Statement]:
        for statement in statements:
            try:
                if isinstance(statement, syntax.Loop):
                    yield from self._loop(statement, bound)
                else:
                    yield self._part("", statement, bound)
            except _Faulty:
                self._diagnostics.incomplete = True

    def _loop(self, loop: syntax.Loop, bound: Bindings) -> Iterator[Statement]:
        names: list[str] = []
        for variable in loop.variables:
            if variable.text in names or variable.text in bound:
                raise self._fault(variable.at, f"'{variable}' is already a loop variable")
            names.append(self._checked_name(variable.text, variable.at))
            if len(names) > limits.NESTING:
                raise limits.PastLimit(variable.at, f"a loop may have {limits.NESTING} variables")
        for written in loop.items:
            item = self._value(written, bound)
            parts = syntax.items_of(item, "(")
            if len(parts) != len(names):
                message = f"the loop takes ({', '.join(names)}), and this item has {len(parts)}"
                raise self._fault(item.at, message + (" part" if len(parts) == 1 else " parts"))
            yield from self._block(loop.body, {**bound, **dict(zip(names, parts, strict=True))})

    def _part(self, field: str, held: Any, bound: Bindings) -> Any:
        """A statement or any part of one, which its parent holds as `field`."""
        if field == "body":
            return tuple(self._block(held, bound))
        if isinstance(held, Value):
            return self._value(held, bound)
        if isinstance(held, Word):
            return self._unit(held, bound) if field == "unit" else self._word(held, bound)
        if isinstance(held, syntax.Use) and isinstance(what := held.what, Word):
            item = bound.get(what.text) or self._splice(what.text, what.at, bound)
            return syntax.Use(held.at, item if isinstance(item, Text) else Word(str(item), what.at))
        if field == "arguments":
            return tuple((self._key(key, bound), self._value(value, bound)) for key, value in held)
        if isinstance(held, Statement | Clause | Call):
            return held._replace(
                **{name: self._part(name, part, bound) for name, part in held._asdict().items()}
            )
        return tuple(self._part("", each, bound) for each in held) if type(held) is tuple else held

    def _key(self, key: Word | Text | None, bound: Bindings) -> Word | Text | None:
        """A bare key is never a loop variable, so that `op = op` means what it seems to."""
        if isinstance(key, Word):
            return Word(self._checked_name(self._splice(key.text, key.at, bound), key.at), key.at)
        return key and self._text(key, bound)

    def _unit(self, unit: Word, bound: Bindings) -> Word:
        """A unit's own name wins, so that `op/cycle` survives a loop over `op`."""
        text = f"${{{unit}}}" if unit.text in bound and unit.text not in unit_names() else unit.text
        return Word(self._splice(text, unit.at, bound), unit.at)

    def _word(self, word: Word, bound: Bindings) -> Word:
        at = bound[word.text].at if word.text in bound else word.at
        return Word(self._name(word.text, at, bound), at)

    def _name(self, text: str, at: Position, bound: Bindings) -> str:
        """Dots and hyphens become _, so that "c7i.large" and "node-1" can name targets."""
        name = self._splice(f"${{{text}}}" if text in bound else text, at, bound)
        as_name = re.sub(r"(?<=\w)[.-](?=\w)", "_", name)
        return self._checked_name(as_name if _NAME.fullmatch(as_name) else name, at)

    def _checked_name(self, name: str, at: Position) -> str:
        if len(name.encode()) > limits.NAME_BYTES:
            raise self._fault(at, f"a name may be {limits.NAME_BYTES} bytes long")
        if not _NAME.fullmatch(name):
            raise self._fault(at, f"'{name}' is not a name: use letters, digits and _, with no digit first")
        return name

    def _value(self, written: Value, bound: Bindings) -> Value:
        value = self._filled(written, bound)
        self._terms += value.terms
        if self._terms > limits.TERMS:
            message = f"a spec may hold {limits.TERMS:,} terms once its loops are unrolled"
            raise limits.PastLimit(written.at, message)
        return value

    def _filled(self, value: Value, bound: Bindings) -> Value:
        if isinstance(value, Compound):
            operands = [self._filled(operand, bound) for operand in value.operands]
            return Compound.of(value.operator, tuple(operands), value.at)
        if isinstance(value, Text):
            return self._text(value, bound)
        if isinstance(value, Quantity):
            number, unit = (self._splice(part, value.at, bound) for part in (value.number, value.unit))
            return Quantity(number, unit, value.at)
        if value.target:
            target = self._name(value.target, value.at, bound)
            return Name(target, self._name(value.name, value.at, bound), value.at)
        whole = _SPLICE.fullmatch(value.name)
        item = bound.get(whole[1] if whole else value.name)
        if item:
            return item
        text = self._splice(value.name, value.at, bound)
        if _NUMBER_FIRST.fullmatch(text):
            return Quantity.from_text(text, value.at)
        return Name(None, self._checked_name(text, value.at), value.at)

    def _text(self, string: Text, bound: Bindings) -> Text:
        """In a string, a `${...}` that names no loop variable is ordinary text."""

        def spliced(found: re.Match[str]) -> str:
            if found[1] in bound:
                return _spelling(bound[found[1]])
            if bound:
                self._diagnostics.warn(string.at, f"'{found[1]}' is not a loop variable", found[1], bound)
            return found[0]

        text = string.text
        if len(text) <= limits.STRING_LENGTH:
            text = _SPLICE.sub(spliced, text)
        if len(text) > limits.STRING_LENGTH:
            raise limits.PastLimit(string.at, f"a string may be {limits.STRING_LENGTH:,} characters long")
        return Text(text, string.at)

    def _splice(self, text: str, at: Position, bound: Bindings) -> str:
        def spliced(found: re.Match[str]) -> str:
            if found[1] not in bound:
                raise self._fault(at, f"'{found[1]}' is not a loop variable", found[1], bound)
            return _spelling(bound[found[1]])

        if "$" in text and len(text) <= limits.NAME_BYTES:
            text = _SPLICE.sub(spliced, text)
        if len(text) > limits.NAME_BYTES:
            raise self._fault(at, f"a name or a number may be {limits.NAME_BYTES} bytes long")
        return text

    def _fault(self, at: Position, message: str, name: str = "", among: Iterable[str] = ()) -> _Faulty:
        self._diagnostics.error(at, message, name, among)
        return _Faulty()


def _spelling(item: Value) -> str:
    """Spaces are dropped, so that `chase_${size}` makes a name of `8 KiB`."""
    return item.text if isinstance(item, Text) else str(item).replace(" ", "")


def _unrolled_length(statement: Statement) -> int:
    """Worked out from the lists' lengths, so that a runaway loop is refused before its first pass."""
    if isinstance(statement, syntax.Loop):
        return 1 + len(statement.items) * max(1, sum(map(_unrolled_length, statement.body)))
    if isinstance(statement, syntax.Target):
        return 1 + sum(map(_unrolled_length, statement.body))
    if isinstance(statement, syntax.Measure | syntax.Amend):
        return 1 + len(statement.clauses)
    return 1
