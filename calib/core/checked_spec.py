"""A spec after checking: every name resolved and every unit fixed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from calib.core.calibration import Calibration
from calib.core.formula import Formula, Reference
from calib.core.position import Position

Scalar = str | int | float | bool
Setting = Scalar | tuple[Scalar, ...]
# Two numbers this close differ only by the rounding of a unit conversion.
_ROUNDING = 1e-12


def compare(left: float, comparison: str, right: float, tolerance: float = 0.0) -> bool:
    """`tolerance`, a fraction of `right`, widens what counts as equal and loosens an inequality."""
    lowest, highest = right - tolerance * abs(right), right + tolerance * abs(right)
    on_lowest, on_highest = (math.isclose(left, end, rel_tol=_ROUNDING) for end in (lowest, highest))
    at_least, at_most = left >= lowest or on_lowest, left <= highest or on_highest
    return {
        "<": at_most and not on_highest,
        ">": at_least and not on_lowest,
        "<=": at_most,
        ">=": at_least,
        "==": at_least and at_most,
        "!=": not (at_least and at_most),
    }[comparison]


@dataclass(frozen=True)
class Expectation:
    """`expect counter`. The bound is in the metric's unit."""

    metric: str
    comparison: str
    bound: Formula
    text: str

    def holds(self, value: float, bound: float) -> bool:
        return compare(value, self.comparison, bound)


@dataclass(frozen=True)
class Known:
    """A published value. The tolerance is absolute, in the measure's unit; no `device` means any."""

    value: Formula
    tolerance: Formula
    source: str
    device: str
    text: str


@dataclass(frozen=True)
class Measure:
    """`unit` is as declared, and may differ from the method's. `reads` is of the arguments only."""

    name: str
    unit: str
    method: str
    method_text: str
    arguments: Mapping[str, Formula | str]
    position: Position
    counters: tuple[Expectation, ...] = ()
    code: str = ""
    range: tuple[Formula, Formula] | None = None
    known: tuple[Known, ...] = ()
    optional: bool = False
    amendments: tuple[str, ...] = ()
    from_library: bool = False
    reads: frozenset[Reference] = frozenset()

    @property
    def bounded_by(self) -> frozenset[str]:
        """The parameters of its own target that its range reads."""
        return frozenset(read.name for bound in self.range or () for read in bound.reads if not read.target)


@dataclass(frozen=True)
class Derive:
    name: str
    unit: str
    formula: Formula
    from_library: bool
    position: Position

    @property
    def reads(self) -> frozenset[Reference]:
        return self.formula.reads


@dataclass(frozen=True)
class Assume:
    name: str
    unit: str
    formula: Formula
    source: str
    position: Position

    @property
    def reads(self) -> frozenset[Reference]:
        return self.formula.reads


Definition = Measure | Derive | Assume


@dataclass(frozen=True)
class Check:
    """Both sides are in `unit`. The tolerance is a fraction of the right side."""

    text: str
    left: Formula
    comparison: str
    right: Formula
    tolerance: float
    unit: str
    from_library: bool
    position: Position

    @property
    def reads(self) -> frozenset[Reference]:
        return self.left.reads | self.right.reads

    def holds(self, left_value: float, right_value: float) -> bool:
        return compare(left_value, self.comparison, right_value, self.tolerance)


@dataclass(frozen=True)
class Emit:
    """Each what-if is in the unit that the emitter wants. `options` go to the simulator as they are."""

    emitter: str
    folder: str
    what_ifs: Mapping[str, Formula]
    options: Mapping[str, Scalar]
    position: Position


@dataclass(frozen=True)
class Place:
    """Where a target's benchmarks run: another machine, or else a simulator."""

    name: str
    options: Mapping[str, Setting]
    is_remote: bool = False


@dataclass(frozen=True)
class Target:
    """`definitions` come after those they read, and otherwise in written order."""

    name: str
    kind: str
    position: Position
    options: Mapping[str, int | str] = field(default_factory=dict)
    place: Place | None = None
    loaded: Calibration | None = None
    loaded_from: Path | None = None
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    checks: tuple[Check, ...] = ()
    emits: tuple[Emit, ...] = ()

    @property
    def is_remote(self) -> bool:
        return self.place is not None and self.place.is_remote


@dataclass(frozen=True)
class AgentSettings:
    """The budgets are for each parameter. With `library`, its failed benchmarks are asked for too."""

    model: str = ""
    tries: int = 3
    tokens: int = 60_000
    time: float = 600
    manuals: tuple[Path, ...] = ()
    knowledge: bool = True
    library: bool = True


@dataclass(frozen=True)
class Spec:
    """A target that reads another's values comes after it. `public_warnings` name no folder."""

    path: Path
    digest: str
    targets: tuple[Target, ...]
    warnings: tuple[str, ...] = ()
    agent: AgentSettings = AgentSettings()
    public_warnings: tuple[str, ...] = ()
