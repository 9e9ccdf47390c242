"""The variables that a function's answers rest on, and what its patch must find in them at run time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from calib.core.templates import fill
from calib.offload.catalogue.entries import TEMPLATES
from calib.offload.driver import BUFFER, NUMBER, Argument, Batch, Driver, shown
from calib.offload.find.cases import Cases
from calib.offload.find.matching import Match
from calib.offload.parse.c_types import holds_pointer, type_of
from calib.offload.parse.effects import changeable_target, is_elsewhere, is_within_reach, writers_of
from calib.offload.parse.functions import Shapes
from calib.offload.parse.macros import Places
from calib.offload.parse.unit import Node, Unhandled, Unit
from calib.offload.project import Source

WORD_BYTES = 8
MOST_COMPARED, MOST_READ = 32 << 10, 1 << 20


@dataclass(frozen=True)
class Expected:
    """The bytes that a variable held at `offset` in the tests. With none, it is a pointer that was set."""

    name: str
    data: bytes = b""
    offset: int = 0

    @property
    def words(self) -> list[int]:
        starts = range(0, len(self.data), WORD_BYTES)
        return [int.from_bytes(self.data[at : at + WORD_BYTES], "little") for at in starts]


@dataclass(frozen=True)
class _Seen:
    """A variable after a call, after a call on other data, and after its set-up has run again."""

    first: bytes
    other: bytes
    again: bytes


class State:
    """One file's. `text` is its source without any earlier patch."""

    def __init__(self, source: Source, text: str, shapes: Shapes, driver: Driver) -> None:
        self._source, self._text, self._shapes, self._driver = source, text, shapes, driver

    def expected(self, match: Match) -> tuple[Expected, ...]:
        """Nothing, if no other code can change what it reads. Raises Unhandled if no check would do."""
        shapes, function, set_up = self._shapes, match.call.function, match.call.set_up
        own, reached = shapes.reached_from([function]), shapes.reached_from([function, *set_up])
        loose = [
            name for name, node in shapes.variables(reached).items() if self._is_loose(name, node, reached)
        ]
        if not (loose or set_up):
            return ()
        read = {e: node for e, node in shapes.variables(own).items() if e in loose or self._writers(e, node)}
        if not loose and len(set_up) == 1 and function not in shapes.reached_from(set_up):
            filled = {name: node for name, node in read.items() if not {*self._writers(name, node)} <= {*own}}
            if signs := self._signs_of_filling(match, filled, {e: read[e] for e in read if e not in filled}):
                return signs
        why = f"other code can change {loose[0]}" if loose else f"{set_up[0]} may not have run"
        for name, node in read.items():
            if obstacle := self._obstacle(name, node, function):
                raise Unhandled(f"{why}, and the patch cannot check {name}, which {obstacle}")
        found = self._seen(match, read)
        for name, seen in found.items():
            if seen.first != seen.other:
                raise Unhandled(f"{why}, and the patch cannot check {name}, which each call changes")
        if sum(len(each.first) for each in found.values()) > MOST_COMPARED:
            raise Unhandled(f"{why}, and its tables are too large to check: over {MOST_COMPARED >> 10} KiB")
        return tuple(Expected(name, seen.first) for name, seen in found.items())

    def _signs_of_filling(
        self, match: Match, filled: Mapping[str, Node], rest: Mapping[str, Node]
    ) -> tuple[Expected, ...]:
        """A private table with one filler is either empty or full, and one word of it says which.

        That fails if the function derives more state from it, which an early call would spoil for good.
        """
        unit, function = self._shapes.unit, match.call.function
        pointers = [name for name, node in filled.items() if type_of(node.type, unit).kind == "pointer"]
        tables = {name: node for name, node in filled.items() if name not in pointers}
        if (
            any(self._obstacle(name, node, function) for name, node in tables.items())
            or not all(unit.precedes(name, function) for name in pointers)
            or any(type_of(node.type, unit).kind == "integer" for node in rest.values())
        ):
            return ()
        signs = [Expected(name) for name in pointers]
        for name, seen in self._seen(match, tables).items():
            end = len(seen.first.rstrip(b"\0"))
            if not (end and seen.first == seen.other == seen.again):
                return ()
            start = (end - 1) // WORD_BYTES * WORD_BYTES
            signs.append(Expected(name, seen.first[start : start + WORD_BYTES], start))
        return tuple(signs)

    def _writers(self, name: str, node: Node) -> list[str]:
        return [] if type_of(node.type, self._shapes.unit).is_const else writers_of(name, node, self._shapes)

    def _is_loose(self, name: str, node: Node, reached: Sequence[str]) -> bool:
        if is_elsewhere(node):
            return not self._is_fixed_elsewhere(name)
        is_const = type_of(node.type, self._shapes.unit).is_const
        return not is_const and is_within_reach(name, node, reached, self._shapes)

    def _is_fixed_elsewhere(self, table: str) -> bool:
        """One file defines it, as a constant that no setting of a build changes."""
        first, *others = self._driver.definitions_of(table)
        preprocessed = self._driver.preprocessed(first.source, first.source.text)
        unit = Unit(preprocessed)
        node = unit.declared(table)
        if others or not node or table in unit.weak or not type_of(node.type, unit).is_const:
            return False
        has_settings = Places(first.source.text, unit, preprocessed).has_settings(table)
        return not (has_settings or changeable_target(node, unit))

    def _obstacle(self, name: str, node: Node, function: str) -> str:
        if name != node.name or not self._shapes.unit.precedes(name, function):
            return "is not declared before the function"
        return "holds an address" if holds_pointer(node.type, self._shapes.unit) else ""

    def _seen(self, match: Match, variables: Mapping[str, Node]) -> dict[str, _Seen]:
        if not variables:
            return {}
        sizes = {
            name: self._driver.definitions_of(name)[0].size if is_elsewhere(node) else f"sizeof {name}"
            for name, node in variables.items()
        }
        extra = fill(TEMPLATES, "state.c", call=match.call, sizes=sizes, most=MOST_READ)
        library = self._driver.library(self._source, self._text, "watched", [match.call], extra)
        return {
            name: _Seen(*(self._read(library, match, name, *each) for each in ((5, 0), (7, 0), (5, 3))))
            for name in variables
        }

    def _read(self, library: Path, match: Match, name: str, length: int, set_ups: int) -> bytes:
        """The variable, after one call on data of that length and so many more of the set-up."""
        case = Cases(match.binding).make(length, bytes(range(length, 250)))
        case = (*case, Argument(NUMBER, set_ups), Argument(BUFFER, size=MOST_READ, pattern=bytes(4096)))
        answer = shown(self._driver, library, Batch(f"calib_state_{name}", [case]))
        if isinstance(answer, str) or answer[0] > MOST_READ:
            why = answer if isinstance(answer, str) else f"is over {MOST_READ >> 20} MiB"
            raise Unhandled(f"the patch cannot check {name}, since reading it {why}")
        return answer[1][len(case) - 1][: answer[0]]
