"""Unrolls loops, putting each item in place of its variable, and holds names and strings to their limits."""

import re
from collections.abc import Iterator, Mapping

from calib.core.position import Position
from calib.core.units import unit_names
from calib.spec import limits, syntax
from calib.spec.diagnostics import Diagnostics
from calib.spec.syntax import Call, Clause, Statement, Word
from calib.spec.values import Compound, Name, Quantity, Text, Value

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

    def unroll(self, statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
        for statement in statements:
            self._statements += _unrolled_length(statement)
            if self._statements > limits.STATEMENTS:
                message = f"a spec may hold {limits.STATEMENTS:,} statements once its loops are unrolled"
                raise limits.PastLimit(statement.at, message)
        return tuple(self._block(statements, {}))

    def _block(self, statements: tuple[Statement, ...], bound: Bindings) -> Iterator[Statement]:
        for statement in statements:
            try:
                if isinstance(statement, syntax.Loop):
                    yield from self._loop(statement, bound)
                else:
                    yield self._statement(statement, bound)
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
            parts = item.operands if isinstance(item, Compound) and item.operator == "(" else (item,)
            if len(parts) != len(names):
                message = f"the loop takes ({', '.join(names)}), and this item has {len(parts)}"
                raise self._fault(item.at, message + (" part" if len(parts) == 1 else " parts"))
            yield from self._block(loop.body, {**bound, **dict(zip(names, parts, strict=True))})

    def _statement(self, written: Statement, bound: Bindings) -> Statement:
        match written:
            case syntax.Use(what, at):
                if isinstance(what, Text):
                    return syntax.Use(self._text(what, bound), at)
                item = bound.get(what.text)
                if isinstance(item, Text):
                    return syntax.Use(item, at)
                return syntax.Use(Word(str(item or self._splice(what.text, what.at, bound)), what.at), at)
            case syntax.Target(name, what, place, body, at):
                what, place = self._call(what, bound), place and self._call(place, bound)
                return syntax.Target(
                    self._word(name, bound), what, place, tuple(self._block(body, bound)), at
                )
            case syntax.Measure(name, unit, clauses, at):
                clauses = tuple(self._clause(clause, bound) for clause in clauses)
                return syntax.Measure(self._word(name, bound), self._unit(unit, bound), clauses, at)
            case syntax.Amend(name, clauses, at):
                clauses = tuple(self._clause(clause, bound) for clause in clauses)
                return syntax.Amend(self._word(name, bound), clauses, at)
            case syntax.Derive(name, unit, value, at):
                value = self._value(value, bound)
                return syntax.Derive(self._word(name, bound), self._unit(unit, bound), value, at)
            case syntax.Assume(name, unit, value, source, at):
                value, source = self._value(value, bound), source and self._value(source, bound)
                return syntax.Assume(self._word(name, bound), self._unit(unit, bound), value, source, at)
            case syntax.Check(left, comparison, right, tolerance, at):
                left, right = self._value(left, bound), self._value(right, bound)
                return syntax.Check(left, comparison, right, tolerance and self._value(tolerance, bound), at)
            case syntax.Emit(call, at):
                return syntax.Emit(self._call(call, bound), at)
            case syntax.Agent(call, at):
                return syntax.Agent(self._call(call, bound), at)
        return written

    def _clause(self, clause: Clause, bound: Bindings) -> Clause:
        values = tuple(self._value(value, bound) for value in clause.values)
        call = clause.call and self._call(clause.call, bound)
        metric = clause.metric and self._word(clause.metric, bound)
        return Clause(clause.keyword, clause.at, values, call, metric, clause.comparison, clause.qualifiers)

    def _call(self, call: Call, bound: Bindings) -> Call:
        arguments = tuple((self._key(key, bound), self._value(held, bound)) for key, held in call.arguments)
        return Call(self._word(call.name, bound), arguments)

    def _key(self, key: Word | Text | None, bound: Bindings) -> Word | Text | None:
        """A bare key is never a loop variable, so that `op = op` means what it seems to."""
        if isinstance(key, Word):
            return Word(self._checked_name(self._splice(key.text, key.at, bound), key.at), key.at)
        return key and self._text(key, bound)

    def _unit(self, unit: Word | None, bound: Bindings) -> Word | None:
        """A unit's own name wins, so that `op/cycle` survives a loop over `op`."""
        if unit is None:
            return None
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
            number, unit = (
                self._splice(value.number, value.at, bound),
                self._splice(value.unit, value.at, bound),
            )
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
                self._diagnostics.error(at, f"'{found[1]}' is not a loop variable", found[1], bound)
                raise _Faulty
            return _spelling(bound[found[1]])

        if "$" in text and len(text) <= limits.NAME_BYTES:
            text = _SPLICE.sub(spliced, text)
        if len(text) > limits.NAME_BYTES:
            raise self._fault(at, f"a name or a number may be {limits.NAME_BYTES} bytes long")
        return text

    def _fault(self, at: Position, message: str) -> _Faulty:
        self._diagnostics.error(at, message)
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
