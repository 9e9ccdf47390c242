"""What the agent needs of a back end's `fills` package, and what that needs of an instruction set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

from calib.core.checked_spec import Target
from calib.core.discovery import member, members
from calib.core.errors import BadInput
from calib.core.fill import Holes
from calib.core.machine import Machine


@dataclass(frozen=True)
class Question:
    """What a fill is asked for: one measure, on one architecture.

    `expected` is the spec's `expect code`, and `words` are the method's other arguments that are words.
    A fill for one of the library's benchmarks `replaces` that entry of isa/, and is held to its instruction.
    """

    name: str
    kind: str
    machine: Machine
    method: str
    description: str
    expected: str
    words: Mapping[str, str]
    replaces: str = ""

    @property
    def template(self) -> str:
        return templates_of(self.kind).BY_METHOD[self.method]

    @property
    def vetting(self) -> "Vetting":
        return cast(Vetting, member("backends", self.kind, "fills.vetting"))


class Templates(Protocol):
    """The module `fills.holes`. FOLDER has holes.yaml, expected.md.j2, and a .md.j2 for each template."""

    FOLDER: Path
    BY_METHOD: dict[str, str]
    LOOP_START: str  # text on the line of a listing at which the timed code starts

    def machine_for(self, target: Target) -> tuple[Machine, str]:
        """The machine that its code is written for, and the architecture whose entries of isa/ it takes."""

    def check_question(self, question: Question) -> None:
        """Raises BadInput if no fill could answer it."""

    def library_opcode(self, op: str, table: str) -> str:
        """Empty if no fill may replace that entry of isa/."""

    def choices(self, question: Question) -> Mapping[str, Sequence[str]]:
        """For the holes whose choices depend on the architecture."""

    def brief_values(self, question: Question) -> Mapping[str, Any]:
        """What the template's .md.j2 reads, beside the question."""

    def pitfalls(self, question: Question) -> Mapping[str, str]:
        """The text of each, by its title."""

    def examples(self, question: Question) -> Iterator[tuple[str, Holes, str]]:
        """Entries of isa/ written as fills, each with its name and further words to find it by."""

    def table_entry(self, holes: Holes, question: Question, target: Target, has_run: bool) -> "TableEntry":
        """An accepted fill as an entry of isa/. Raises BadInput if it cannot be one."""


@dataclass(frozen=True)
class TableEntry:
    """It goes into the first of `tables`, and its name must be in none of them."""

    keys: Mapping[str, Any]
    tables: tuple[str, ...]


class Vetting(Protocol):
    """The module `fills.vetting`."""

    CHECKS_EXPECTED: bool  # whether `vet` holds a fill to `expect code`; otherwise the prover does

    def vet(self, holes: dict[str, Any], question: Question) -> None:
        """Raises Refused, or puts the holes, which fit their schema, in the form that the template takes."""

    def machine_lacks(self, holes: Holes, question: Question) -> bool:
        """Whether it surely lacks the instruction that the spec names. The author's word is no proof."""

    def instruction(self, holes: Holes) -> str:
        """As a result shows it, with its opcode first."""


class AssemblyRules(Protocol):
    """The module `fill_rules` of a CPU's instruction set. Without one, no fill is taken for it."""

    NOTES: Path  # what a brief says of it, in YAML
    CONSTANT_REGISTERS: frozenset[str]  # which any fill may read
    IMPLICIT_REGISTERS: tuple[str, ...]  # which `only_on` may name
    VECTOR_BYTES: dict[str, int]  # by the prefix of a register's name, where that tells the width

    def has_foreign_operand(self, line: str) -> bool:
        """Whether a fill's line names something that the templates do not set up, or cannot follow."""

    def preamble(self, bank: str) -> str:
        """The directive that a line needs, to be assembled alone."""

    def may_need(self, opcode: str, feature: str) -> bool:
        """Whether some encoding of the opcode is known to come with that flag of /proc/cpuinfo."""


def templates_of(kind: str) -> Templates:
    return cast(Templates, member("backends", kind, "fills.holes"))


def assembly_rules(arch: str) -> AssemblyRules:
    if arch not in (known := members("isas", "fill_rules")):
        raise BadInput(
            f"calib has no rules to vet a described instruction on {arch}, only on {', '.join(known)}",
            "add the instruction to isa/operations.yaml, and name it with `op`",
        )
    return cast(AssemblyRules, member("isas", arch, "fill_rules"))
