"""A spec as it was written, before any name is resolved. Values and clauses print as clean source text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from calib.core.position import Position
from calib.spec import limits

_QUANTITY = re.compile(r"(\$\{\w+\}|[0-9_.]+(?:[eE][-+]?[0-9]+)?)(.*)")
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "unary -": 3}


class Word(NamedTuple):
    text: str
    at: Position

    def __str__(self) -> str:
        return self.text


class Text(NamedTuple):
    text: str
    at: Position
    terms: int = 1

    def __str__(self) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", self.text) + '"'


class Quantity(NamedTuple):
    number: str
    unit: str
    at: Position
    terms: int = 1

    @classmethod
    def from_text(cls, text: str, at: Position) -> "Quantity":
        _, number, unit, _ = _QUANTITY.split(text, maxsplit=1)
        return cls(number, unit.replace(" ", ""), at)

    def __str__(self) -> str:
        return self.number + self.unit if self.unit in ("", "%") else f"{self.number} {self.unit}"


class Name(NamedTuple):
    """A parameter, or a bare word such as `add_i64`: the place that it stands in decides."""

    target: str | None
    name: str
    at: Position
    terms: int = 1

    def __str__(self) -> str:
        return f"{self.target}.{self.name}" if self.target else self.name


class Compound(NamedTuple):
    """An operator, a function, a "[" list or a "(" tuple, with what it holds."""

    operator: str
    operands: tuple["Value", ...]
    at: Position
    terms: int

    @classmethod
    def of(cls, operator: str, operands: tuple["Value", ...], at: Position) -> "Compound":
        terms = 1 + sum(operand.terms for operand in operands)
        if terms > limits.EXPRESSION_TERMS:
            raise limits.PastLimit(at, limits.LONG_EXPRESSION)
        return cls(operator, operands, at, terms)

    def __str__(self) -> str:
        level = _PRECEDENCE.get(self.operator)
        if level is None:
            listed = ", ".join(map(str, self.operands))
            return {"[": f"[{listed}]", "(": f"({listed})"}.get(self.operator, f"{self.operator}({listed})")
        last = _bracketed(self.operands[-1], level + 1)
        if self.operator == "unary -":
            return f"-{last}"
        return f"{_bracketed(self.operands[0], level)} {self.operator} {last}"


Value = Text | Quantity | Name | Compound


class Call(NamedTuple):
    """An argument's key is a word, a string, or missing."""

    name: Word
    arguments: tuple[tuple[Word | Text | None, Value], ...]

    def __str__(self) -> str:
        listed = ", ".join(f"{key} = {value}" if key else str(value) for key, value in self.arguments)
        return f"{self.name}({listed})"


class Clause(NamedTuple):
    """A line of a `measure` or `amend` block. Its `keyword` is "skipped" where it could not be parsed.

    `method` has a `call`, `expect counter` a `metric` and a `comparison`, and `known` its `qualifiers`.
    """

    at: Position
    keyword: str
    values: tuple[Value, ...] = ()
    call: Call | None = None
    metric: Word | None = None
    comparison: str = ""
    qualifiers: tuple[tuple[str, Value], ...] = ()

    def __str__(self) -> str:
        parts = [self.keyword, self.call, self.metric, self.comparison, " .. ".join(map(str, self.values))]
        parts += [f"{qualifier} {value}" for qualifier, value in self.qualifiers]
        return " ".join(str(part) for part in parts if part)


class Library(NamedTuple):
    at: Position
    kind: Word


class Use(NamedTuple):
    at: Position
    what: Word | Text


class Target(NamedTuple):
    at: Position
    name: Word
    what: Call
    place: Call | None
    body: tuple["Statement", ...]


class Measure(NamedTuple):
    at: Position
    name: Word
    unit: Word | None
    clauses: tuple[Clause, ...]

    @property
    def method(self) -> Call | None:
        return next((clause.call for clause in self.clauses if clause.call), None)


class Amend(NamedTuple):
    at: Position
    name: Word
    clauses: tuple[Clause, ...]


class Derive(NamedTuple):
    at: Position
    name: Word
    unit: Word | None
    value: Value


class Assume(NamedTuple):
    at: Position
    name: Word
    unit: Word | None
    value: Value
    source: Value | None


class Check(NamedTuple):
    at: Position
    left: Value
    comparison: str
    right: Value
    tolerance: Value | None


class Emit(NamedTuple):
    at: Position
    call: Call


class Agent(NamedTuple):
    at: Position
    call: Call


class Loop(NamedTuple):
    at: Position
    variables: tuple[Word, ...]
    items: tuple[Value, ...]
    body: tuple["Statement", ...]


Definition = Measure | Derive | Assume
Statement = Library | Use | Target | Definition | Amend | Check | Emit | Agent | Loop
Statements = tuple[Statement, ...]


def names_in(value: Value) -> Iterator[Name]:
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, Name):
            yield part
        elif isinstance(part, Compound):
            pending.extend(reversed(part.operands))


def start_of(value: Value) -> Position:
    """Where the value's text begins. An operator's own position is that of its sign."""
    while isinstance(value, Compound) and value.operator in ("+", "-", "*", "/"):
        value = value.operands[0]
    return value.at


def word_of(value: Value) -> str | None:
    """The text of a string or of a bare word."""
    if isinstance(value, Text):
        return value.text
    return value.name if isinstance(value, Name) and value.target is None else None


def items_of(value: Value, bracket: str) -> tuple[Value, ...]:
    """Those of a list or tuple that opens with `bracket`. Any other value is the only item."""
    return value.operands if isinstance(value, Compound) and value.operator == bracket else (value,)


def _bracketed(value: Value, lowest_level: int) -> str:
    loose = isinstance(value, Compound) and _PRECEDENCE.get(value.operator, lowest_level) < lowest_level
    return f"({value})" if loose else str(value)
