"""The variables that a function's answers rest on, and what its patch must find in them at run time."""

from collections.abc import Sequence
from dataclasses import dataclass

from calib.core.templates import fill
from calib.offload.builder import TEMPLATES
from calib.offload.c_file import CFile
from calib.offload.driver import BUFFER, NUMBER, Argument
from calib.offload.find.cases import Cases
from calib.offload.find.matching import Match
from calib.offload.findings import Unhandled
from calib.offload.parse.c_types import holds_pointer, type_of
from calib.offload.parse.effects import changeable_target, others_can_change
from calib.offload.parse.functions import Function, Variable, reached_from, variables_of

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


def expected_state(file: CFile, match: Match) -> list[Expected]:
    """Nothing, if no other code can change what the function reads. Raises Unhandled if no check would do."""
    function, set_up = match.function, match.call.set_up
    reached = reached_from([function, *set_up])
    exposed = [each for each in variables_of(reached) if _is_exposed(file, each, reached)]
    if not (exposed or set_up):
        return []
    read = [each for each in variables_of(function.reached) if each in exposed or each.writers]
    has_one_filler = not exposed and len(set_up) == 1 and function not in set_up[0].reached
    if has_one_filler and (signs := _signs_of_filling(file, match, read)):
        return signs
    why = f"other code can change {exposed[0].name}" if exposed else f"{set_up[0].name} may not have run"
    for each in read:
        if obstacle := _obstacle(each, function):
            raise Unhandled(f"{why}, and the patch cannot check {each.name}, which {obstacle}")
    found = _contents(file, match, read)
    for name, (first, other, _) in found.items():
        if first != other:
            raise Unhandled(f"{why}, and the patch cannot check {name}, which each call changes")
    if sum(len(first) for first, _, _ in found.values()) > MOST_COMPARED:
        raise Unhandled(f"{why}, and its tables are too large to check: over {MOST_COMPARED >> 10} KiB")
    return [Expected(name, first) for name, (first, _, _) in found.items()]


def _signs_of_filling(file: CFile, match: Match, read: Sequence[Variable]) -> list[Expected]:
    """A private table with one filler is either empty or full, and one word of it says which.

    That fails if the function derives more state from the table, which an early call would spoil for good.
    """
    filled = [each for each in read if not {*each.writers} <= {*match.function.reached}]
    pointers = [each for each in filled if each.type.kind == "pointer"]
    tables = [each for each in filled if each not in pointers]
    if (
        any(_obstacle(each, match.function) for each in tables)
        or not all(file.unit.precedes(each.name, match.function.name) for each in pointers)
        or any(each.type.kind == "integer" for each in read if each not in filled)
    ):
        return []
    signs = [Expected(each.name) for each in pointers]
    for name, (first, other, again) in _contents(file, match, tables).items():
        end = len(first.rstrip(b"\0"))
        if not (end and first == other == again):
            return []
        start = (end - 1) // WORD_BYTES * WORD_BYTES
        signs.append(Expected(name, first[start : start + WORD_BYTES], start))
    return signs


def _is_exposed(file: CFile, variable: Variable, reached: Sequence[Function]) -> bool:
    """Whether other code can change it, or, for another file's table, whether another build can."""
    if not variable.is_elsewhere:
        return not variable.type.is_const and others_can_change(variable, reached)
    first, *others = file.definitions_of(name := variable.name)
    home = CFile(first.source, file.sources, file.builder)
    node = home.unit.declared(name)
    if others or not node or name in home.unit.weak or not type_of(node.type, home.unit).is_const:
        return True
    return home.macros.has_settings(name) or bool(changeable_target(node, home.unit))


def _obstacle(variable: Variable, function: Function) -> str:
    if not function.unit.precedes(variable.name, function.name):
        return "is not declared before the function"
    return "holds an address" if holds_pointer(variable.node.type, function.unit) else ""


def _contents(file: CFile, match: Match, variables: Sequence[Variable]) -> dict[str, list[bytes]]:
    """Each variable after a call, after a call on other data, and after its set-up has run again."""
    if not variables:
        return {}
    sizes = {
        each.name: file.definitions_of(each.name)[0].size if each.is_elsewhere else f"sizeof {each.name}"
        for each in variables
    }
    extra = fill(TEMPLATES, "state.c", call=match.call, sizes=sizes, most=MOST_READ)
    library = file.library("watched", [match.call], extra)

    def read(name: str, length: int, set_ups: int) -> bytes:
        case = Cases(match.binding).make(length, bytes(range(length, 250)))
        case = (*case, Argument(NUMBER, set_ups), Argument(BUFFER, size=MOST_READ, pattern=bytes(4096)))
        outcome = library.outcome(f"calib_state_{name}", case)
        if isinstance(outcome, str) or outcome[0] > MOST_READ:
            why = outcome if isinstance(outcome, str) else f"is over {MOST_READ >> 20} MiB"
            raise Unhandled(f"the patch cannot check {name}, since reading it {why}")
        return outcome[1][len(case) - 1][: outcome[0]]

    return {name: [read(name, 5, 0), read(name, 7, 0), read(name, 5, 3)] for name in sizes}
