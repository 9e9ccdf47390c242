"""What a method is: arguments become an experiment, and the experiment's timings become a value."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from calib.core.benchmark import Benchmark, Point, RunPlan
from calib.core.calibration import Curve
from calib.core.errors import CalibError, MissingTool
from calib.core.fill import DESCRIBE, FILL, Holes
from calib.core.machine import Machine
from calib.core.signature import Argument, MethodSignature

# A core that has just been idle may throttle dense code; on Zen 3 that lasts up to 2.5 ms.
WARM_UP_MS = 5
DESCRIPTION = Argument(DESCRIBE, "text", required=False)


class Unsupported(CalibError):
    """The machine lacks what the method needs."""


class Inconclusive(CalibError):
    """The timings do not show what the method looks for."""


class Timing(NamedTuple):
    """One trip of the kernel at one point, the clock meanwhile, and what the set-up's search found."""

    cycles: float
    ns: float
    clock_mhz: float
    found: float


Timings = Mapping[Point, Timing]


@dataclass(frozen=True)
class Finding:
    """`between` are the bounds that a sweep's grid sets. `instructions_per_cycle` is one core's rate."""

    value: float
    between: tuple[float, float] | None = None
    instructions_per_cycle: float = 0
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """`variant` counts the tries that have failed so far."""

    arguments: Mapping[str, float | str]
    machine: Machine
    variant: int = 0

    def refuse_in_simulator(self, why: str) -> None:
        if self.machine.simulator:
            raise Unsupported(f"not in {self.machine.simulator}: {why}")

    @property
    def holes(self) -> Holes | None:
        """Those of the fill, which has been checked. None for the library's own benchmark."""
        if DESCRIBE in self.arguments and FILL not in self.arguments:
            raise MissingTool("the instruction is only described, and has no fill", "see `calib brief`")
        return json.loads(self.word(FILL)) if FILL in self.arguments else None

    @property
    def fill_tag(self) -> str:
        """Tells the benchmarks of two fills apart."""
        return "fill_" + hashlib.sha256(self.word(FILL).encode()).hexdigest()[:8]

    def word(self, name: str, default: str = "") -> str:
        return str(self.arguments.get(name, default))

    def number(self, name: str, default: int = 0) -> int:
        return round(float(self.arguments.get(name, default)))


class Concluding(Protocol):
    """What the stages need of an experiment, on any kind of target."""

    @property
    def name(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def variant(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def points(self) -> tuple[Point, ...]: ...
    @property
    def conclude(self) -> Callable[[Timings], Finding]: ...
    @property
    def curve(self) -> Callable[[Timings], Curve] | None: ...
    @property
    def spread_limit(self) -> float: ...
    @property
    def reported(self) -> tuple[str, float] | None: ...


@dataclass(frozen=True)
class Experiment:
    """`conclude` is pure, and raises Inconclusive. A value read off a sweep has a `curve` to show.

    `spread_limit` bounds half the interval, over the value. `at_least` is a physical floor and its reason.
    `reported` names the system's figure for the same thing, and the fraction by which they may differ.
    Where the benchmark `searches`, a visit whose search found nothing is left out.
    A `peak` rate can only be slowed, so visits that fall short of the best ones are left out too.
    `between` names the CPUs, where the value depends on which they are.
    """

    variant: str
    benchmark: Benchmark
    run: RunPlan
    conclude: Callable[[Timings], Finding]
    curve: Callable[[Timings], Curve] | None = None
    spread_limit: float = 0.02
    at_least: tuple[float, str] | None = None
    reported: tuple[str, float] | None = None
    searches: bool = False
    peak: bool = False
    between: str = ""

    @property
    def name(self) -> str:
        return self.benchmark.name

    @property
    def source(self) -> str:
        return self.benchmark.source

    @property
    def summary(self) -> str:
        return self.benchmark.claims[0].summary

    @property
    def points(self) -> tuple[Point, ...]:
        return self.run.points


@dataclass(frozen=True)
class Method:
    """`plan` raises Unsupported, or Inconclusive for arguments that clash."""

    signature: MethodSignature
    plan: Callable[[Request], Experiment]
    variants: int = 3
