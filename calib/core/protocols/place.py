"""A place runs a batch of benchmarks: on this machine, in a simulator, or by looking in a recorded pack.

A remote machine runs a pack (see remote.py), and what it brings back is then a recorded one.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from calib.core.calibration import Attempt
from calib.core.checked_spec import Measure
from calib.core.digest import digest
from calib.core.machine import Machine
from calib.core.method import Concluding
from calib.core.progress import Progress
from calib.core.trial import Arguments, Code, Conditions, Samples, Trial
from calib.core.verdict import Verdict

Plan = TypeVar("Plan", bound=Concluding)
SIMULATION_LIMIT_S = 600


class Suite(Protocol[Plan]):
    """A back end's benchmarks for one machine. Every place plans, proves and judges through one.

    `tools` is whatever else decides a result. `table` is the architecture whose entries of isa/ are used.
    """

    machine: Machine
    tools: object
    table: str

    def plan(self, measure: Measure, arguments: Arguments, variant: int) -> Plan:
        """Raises Unsupported, or Inconclusive for arguments that clash."""

    def variants(self, measure: Measure) -> int:
        """How many tries its method has."""

    def prove(self, trials: Sequence[Trial[Plan]]) -> Sequence[Code]:
        """Compiles each benchmark, and holds its machine code to its claim."""

    def judge(self, trial: Trial[Plan], code: Verdict, samples: Samples) -> tuple[Attempt, Conditions]:
        """The stages that need no other parameter."""

    def stands(self, conditions: Conditions) -> bool:
        """False once later runs have shown that a result was taken on a disturbed machine."""

    def provenance(self, ran: Sequence[Conditions]) -> Mapping[str, Any]:
        """What a paper must cite about the tools, and about the results that `ran`."""


class Place(Protocol[Plan]):
    """`identity` changes with anything that could change a result."""

    suite: Suite[Plan]
    identity: str

    def turn(self) -> AbstractContextManager[object]:
        """Held while a batch is compiled and run."""

    def admit(self, trial: Trial[Plan]) -> Trial[Plan]:
        """The trial as it will be run here. Raises NotRun."""

    def seconds_for(self, trials: Sequence[Trial[Plan]]) -> float:
        """A guess, for the progress bar."""

    def run(self, trials: Sequence[Trial[Plan]]) -> Sequence[Samples]:
        """Their code is proved."""

    def bar_to_retry(self, trial: Trial[Plan], following: Plan) -> str:
        """Why the next variant cannot follow a trial that failed. Empty if it can."""


@dataclass(frozen=True)
class Process:
    """One run of a benchmark. One that holds a fill is `confined`."""

    binary: Path
    arguments: Sequence[str]
    memory_bytes: int = 0
    threads: int = 1
    confined: bool = False


class Host(Protocol):
    """The operating system under this machine's benchmarks."""

    def run(self, process: Process) -> str:
        """What it printed. Raises RunFailed."""

    def pause(self, seconds: float) -> None: ...


@dataclass(frozen=True)
class Workspace:
    """What a place may use. `folder` is its own, and `calib_digest` changes with calib's measuring code.

    Unless it `runs`, code is only proved. A simulator's runs are kept in `simulations`, for `reuse`.
    """

    folder: Path
    progress: Progress
    host: Host
    calib_digest: str = ""
    runs: bool = True
    simulations: Path | None = None
    reuse: bool = True
    simulation_limit_s: float = SIMULATION_LIMIT_S

    @property
    def binaries(self) -> Path:
        return self.folder / "binaries"

    @property
    def journals(self) -> Path:
        return self.folder / "visits"

    def identity(self, suite: Suite[Any], *more: object) -> str:
        """Memory that is ballooned in and out, or a clock that moves, does not make it another machine."""
        machine = suite.machine
        facts = {name: value for name, value in machine.facts.items() if name not in ("dram_size", "clock")}
        steady = replace(machine, features=frozenset(), facts=facts)
        return digest(self.calib_digest, steady, sorted(machine.features), suite.tools, more)
