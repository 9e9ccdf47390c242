"""The result of a build: every parameter of one target, with its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from calib.core.fill import FillUsed
from calib.core.records import LEFT_OUT_IF_NONE, Number
from calib.core.verdict import Verdict

Status = Literal[
    "measured", "simulated", "reported", "derived", "assumed", "rejected", "unsupported", "not_run"
]


@dataclass(frozen=True)
class Curve:
    """What a sweep saw, as (x, y) points."""

    x_label: str
    x_unit: str
    y_label: str
    y_unit: str
    points: tuple[tuple[Number, Number], ...]


@dataclass(frozen=True)
class Attempt:
    """One try at a measurement. Its paths are relative to the target's folder, and empty for no file.

    `samples` are the kept samples in the parameter's unit; a value read off a sweep has a `curve` instead.
    """

    variant: str
    stages: Mapping[str, Verdict]
    claim: str = ""
    source: str = ""
    listing: str = ""
    raw: str = ""
    observed: Number | None = None
    interval: tuple[Number, Number] | None = None
    samples: tuple[Number, ...] = ()
    samples_taken: int = 0
    samples_disturbed: int = 0
    outliers: int = 0
    curve: Curve | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Parameter:
    """One number, or the reason why there is none.

    `origin` says how it was obtained: the method call, the derivation, or the source of an assumption.
    The last of `attempts` is the one that decided.
    """

    status: Status
    value: Number | None
    unit: str
    interval: tuple[Number, Number] | None = None
    stages: Mapping[str, Verdict] = field(default_factory=dict)
    origin: str = ""
    reason: str = ""
    remedy: str = ""
    observed: Number | None = None
    optional: bool = False
    amendments: tuple[str, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    fill: FillUsed | None = field(default=None, metadata=LEFT_OUT_IF_NONE)


@dataclass(frozen=True)
class CheckResult:
    """The outcome of one `check` line. An `optional` one warns when it fails."""

    text: str
    outcome: Verdict
    optional: bool = False


@dataclass(frozen=True)
class Gap:
    """A feature that a simulator cannot model, the parameters that describe it, and what must change."""

    simulator: str
    feature: str
    parameters: tuple[str, ...]
    change: str


@dataclass(frozen=True)
class TargetIdentity:
    name: str
    kind: str
    arch: str


@dataclass(frozen=True)
class Calibration:
    target: TargetIdentity
    provenance: Mapping[str, Any]
    parameters: Mapping[str, Parameter]
    checks: tuple[CheckResult, ...] = ()
    warnings: tuple[str, ...] = ()
    guide: tuple[Gap, ...] = ()
