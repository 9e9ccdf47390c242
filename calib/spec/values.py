"""Values as they were written. Each prints as clean source text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from calib.core.position import Position
from calib.spec import limits

_QUANTITY = re.compile(r"(\$\{\w+\}|[0-9_.]+(?:[eE][-+]?[0-9]+)?)(.*)")
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "unary -": 3}


@dataclass(frozen=True)
class Text:
    text: str
    at: Position
    terms: ClassVar[int] = 1

    def __str__(self) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", self.text) + '"'


@dataclass(frozen=True)
class Quantity:
    number: str
    unit: str
    at: Position
    terms: ClassVar[int] = 1

    @classmethod
    def from_text(cls, text: str, at: Position) -> "Quantity":
        _, number, unit, _ = _QUANTITY.split(text, maxsplit=1)
        return cls(number, unit.replace(" ", ""), at)

    def __str__(self) -> str:
        return self.number + self.unit if self.unit in ("", "%") else f"{self.number} {self.unit}"


@dataclass(frozen=True)
class Name:
    """A parameter, or a bare word such as `add_i64`: the place that it stands in decides."""

    target: str | None
    name: str
    at: Position
    terms: ClassVar[int] = 1

    def __str__(self) -> str:
        return f"{self.target}.{self.name}" if self.target else self.name


@dataclass(frozen=True)
class Compound:
    """An operator, a function, a "[" list or a "(" tuple, with what it holds."""

    operator: str
    operands: tuple["Value", ...]
    at: Position
    terms: int

    @classmethod
    def of(cls, operator: str, operands: tuple["Value", ...], at: Position) -> "Compound":
        terms = 1 + sum(operand.terms for operand in operands)
        if terms > limits.EXPRESSION_TERMS:
            raise expression_too_long(at)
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


def expression_too_long(at: Position) -> limits.PastLimit:
    limit = limits.EXPRESSION_TERMS
    return limits.PastLimit(
        at, f"an expression may hold {limit} numbers, names and operators; split this one"
    )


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


def _bracketed(value: Value, lowest_level: int) -> str:
    loose = isinstance(value, Compound) and _PRECEDENCE.get(value.operator, lowest_level) < lowest_level
    return f"({value})" if loose else str(value)
