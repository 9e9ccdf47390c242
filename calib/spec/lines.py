"""A statement together with where it came from, which decides where it applies and what it overrides."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from calib.core.position import Position
from calib.spec import syntax
from calib.spec.syntax import Name, Value, names_in

Applicable = syntax.Definition | syntax.Amend | syntax.Check | syntax.Emit
_COMPARING = ("range", "known", "within", "expect counter")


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
    used_at: Position
    in_block: bool = False
    kind: str = ""

    @property
    def shipped(self) -> bool:
        return self.rank is Rank.SHIPPED


@dataclass(frozen=True, eq=False)
class Line:
    """`order` is its place in the text, with each used file read in place of its `use`.

    `needs` are the names that its value depends on. `reads` adds those that the value is only compared with.
    """

    statement: Applicable
    origin: Origin
    order: int
    defines: str | None
    needs: tuple[Name, ...]
    reads: tuple[Name, ...]

    @classmethod
    def of(cls, statement: Applicable, origin: Origin, order: int, formulas: Container[str]) -> "Line":
        """`formulas` are the arguments, as `callee.key`, in which a bare word is a parameter's name."""
        names = [(role, name) for role, value in _values(statement) for name in names_in(value)]
        needs = tuple(name for role, name in names if not role or role in formulas)
        compares = tuple(name for role, name in names if role in _COMPARING)
        defines = statement.name.text if isinstance(statement, syntax.Definition) else None
        return cls(statement, origin, order, defines, needs, needs + compares)


def terms_in(statement: Applicable) -> int:
    """Its lines, numbers, names and operators."""
    clauses = statement.clauses if isinstance(statement, syntax.Measure | syntax.Amend) else ()
    return 1 + len(clauses) + sum(value.terms for _, value in _values(statement))


def _values(part: Applicable | syntax.Clause) -> Iterator[tuple[str, Value]]:
    """Each with its role: its clause's keyword, `callee.key`, or none for the statement's own formula."""
    if isinstance(part, syntax.Derive | syntax.Assume):
        yield "", part.value
    elif isinstance(part, syntax.Check):
        yield from (("", part.left), ("", part.right))
    elif isinstance(part, syntax.Measure | syntax.Amend):
        yield from (pair for clause in part.clauses for pair in _values(clause))
    elif part.call:
        yield from ((f"{part.call.name}.{key}", value) for key, value in part.call.arguments)
    else:
        yield from ((part.keyword, value) for value in part.values)
        yield from part.qualifiers
