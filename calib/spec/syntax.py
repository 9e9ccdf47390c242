"""Statements as they were written, before any name is resolved."""

from dataclasses import dataclass

from calib.core.position import Position
from calib.spec.values import Text, Value


@dataclass(frozen=True)
class Word:
    text: str
    at: Position

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Call:
    """An argument's key is a word, a string, or missing."""

    name: Word
    arguments: tuple[tuple[Word | Text | None, Value], ...]

    def __str__(self) -> str:
        listed = ", ".join(f"{key} = {value}" if key else str(value) for key, value in self.arguments)
        return f"{self.name}({listed})"


@dataclass(frozen=True)
class Clause:
    """A line of a `measure` or `amend` block. Its `keyword` is "skipped" where it could not be parsed.

    `method` has a `call`, `expect counter` a `metric` and a `comparison`, and `known` has a value for
    each of its `qualifiers` after its own.
    """

    keyword: str
    at: Position
    values: tuple[Value, ...] = ()
    call: Call | None = None
    metric: Word | None = None
    comparison: str = ""
    qualifiers: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.keyword == "range":
            return f"range {self.values[0]} .. {self.values[1]}"
        parts = [self.keyword, self.call, self.metric, self.comparison, *self.values[:1]]
        for qualifier, value in zip(self.qualifiers, self.values[1:], strict=True):
            parts += [qualifier, value]
        return " ".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Library:
    kind: Word
    at: Position


@dataclass(frozen=True)
class Use:
    what: Word | Text
    at: Position


@dataclass(frozen=True)
class Target:
    name: Word
    what: Call
    place: Call | None
    body: tuple["Statement", ...]
    at: Position


@dataclass(frozen=True)
class Measure:
    name: Word
    unit: Word | None
    clauses: tuple[Clause, ...]
    at: Position

    @property
    def method(self) -> Call | None:
        return next((clause.call for clause in self.clauses if clause.call), None)


@dataclass(frozen=True)
class Amend:
    name: Word
    clauses: tuple[Clause, ...]
    at: Position


@dataclass(frozen=True)
class Derive:
    name: Word
    unit: Word | None
    value: Value
    at: Position


@dataclass(frozen=True)
class Assume:
    name: Word
    unit: Word | None
    value: Value
    source: Value | None
    at: Position


@dataclass(frozen=True)
class Check:
    left: Value
    comparison: str
    right: Value
    tolerance: Value | None
    at: Position


@dataclass(frozen=True)
class Emit:
    call: Call
    at: Position


@dataclass(frozen=True)
class Agent:
    call: Call
    at: Position


@dataclass(frozen=True)
class Loop:
    variables: tuple[Word, ...]
    items: tuple[Value, ...]
    body: tuple["Statement", ...]
    at: Position


Definition = Measure | Derive | Assume
Statement = Library | Use | Target | Definition | Amend | Check | Emit | Agent | Loop
