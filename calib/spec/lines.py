"""A statement together with where it came from, which decides where it applies and what it overrides."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from calib.core.position import Position
from calib.core.signature import Catalogue
from calib.spec import syntax
from calib.spec.values import Name, Value, names_in


class Rank(IntEnum):
    """A later rank can override an earlier one."""

    SHIPPED = 0
    USED_FILE = 1
    SPEC = 2
    FILE_USED_IN_BLOCK = 3
    BLOCK = 4


@dataclass(frozen=True)
class Origin:
    """`kind` is that of the library, if any, which the `use` at `used_at` brought in."""

    rank: Rank
    folder: Path
    in_block: bool = False
    kind: str = ""
    used_at: Position | None = None

    @property
    def shipped(self) -> bool:
        return self.rank is Rank.SHIPPED


Applicable = syntax.Definition | syntax.Amend | syntax.Check | syntax.Emit


@dataclass(frozen=True, eq=False)
class Line:
    """`order` is its place in the text, with each used file read in place of its `use`.

    `needs` are the names that it cannot do without, and `compares` those that its result is only held to.
    """

    statement: Applicable
    origin: Origin
    order: int
    needs: tuple[Name, ...]
    compares: tuple[Name, ...]
    terms: int

    @classmethod
    def of(cls, statement: Applicable, origin: Origin, order: int, catalogue: Catalogue) -> "Line":
        needed, compared = _formulas(statement, catalogue)
        needs = tuple(name for value in needed for name in names_in(value))
        compares = tuple(name for value in compared for name in names_in(value))
        terms = 1 + sum(value.terms for value in needed + compared)
        if isinstance(statement, syntax.Measure | syntax.Amend):
            terms += sum(
                1 + len(held.call.arguments if held.call else held.qualifiers) for held in statement.clauses
            )
        elif isinstance(statement, syntax.Emit):
            terms += len(statement.call.arguments)
        return cls(statement, origin, order, needs, compares, terms)

    @cached_property
    def defines(self) -> str | None:
        return self.statement.name.text if isinstance(self.statement, syntax.Definition) else None

    @property
    def reads(self) -> tuple[Name, ...]:
        return self.needs + self.compares


def _formulas(statement: Applicable, catalogue: Catalogue) -> tuple[list[Value], list[Value]]:
    """Only the catalogue can tell an argument that is a formula from one that is a word."""
    if isinstance(statement, syntax.Derive | syntax.Assume):
        return [statement.value], []
    if isinstance(statement, syntax.Check):
        return [statement.left, statement.right], []
    if isinstance(statement, syntax.Emit):
        emitters = [emitter for emitter in catalogue.emitters if emitter.name == statement.call.name.text]
        return _arguments(statement.call, {name for emitter in emitters for name in emitter.parameters}), []
    needed: list[Value] = []
    compared: list[Value] = []
    for clause in statement.clauses:
        if clause.call:
            methods = [method for method in catalogue.methods if method.name == clause.call.name.text]
            keys = {held.name for method in methods for held in method.arguments if held.kind == "quantity"}
            needed += _arguments(clause.call, keys)
        elif clause.keyword == "known":
            labelled = zip(("known", *clause.qualifiers), clause.values, strict=True)
            compared += [value for label, value in labelled if label in ("known", "within")]
        elif clause.keyword != "expect code":
            compared += clause.values
    return needed, compared


def _arguments(call: syntax.Call, keys: set[str]) -> list[Value]:
    return [value for key, value in call.arguments if isinstance(key, syntax.Word) and key.text in keys]
