"""How a back end is packed, and its raw results read: the module `packing` of its folder."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

from calib.core.checked_spec import Measure, Target
from calib.core.discovery import member
from calib.core.protocols.place import Plan, Suite
from calib.core.trial import Arguments, Samples

HARNESS = "harness/"


@dataclass(frozen=True)
class Window:
    """A point is worth running only where the system reports a figure in here, or none if `unreported`."""

    low: float
    high: float
    unreported: bool


@dataclass(frozen=True)
class GridPoint:
    """`windows` are by fact. A point with none is run on every machine."""

    arguments: Arguments
    windows: Mapping[str, Window]


@dataclass(frozen=True)
class Contents:
    """What a run was built from. `texts` has the harness, and whatever else its results leave out."""

    calib_version: str
    texts: Mapping[str, str]

    @property
    def harness(self) -> dict[str, str]:
        return {path: text for path, text in self.texts.items() if path.startswith(HARNESS)}


@dataclass(frozen=True)
class RecordedRun:
    """`key` tells it from the pack's other runs. It was not started if the machine had `no_memory`.

    A profiler looked only at those that are `counted`.
    """

    key: Hashable
    source: str
    how: str = ""
    is_whole: bool = True
    no_memory: str = ""
    counted: bool = True


class Recording(Protocol[Plan]):
    """One target's raw results. Its `suite` proves this calib's claims on the code that ran.

    `own_harness` is the one that this calib would pack.
    """

    suite: Suite[Plan]
    own_harness: Mapping[str, str]

    def find(self, experiment: Plan) -> RecordedRun | None:
        """The run of a benchmark with that name and those arguments, even if its source differs."""

    def samples(self, experiment: Plan, measure: Measure) -> Samples: ...


class Packing(Protocol):
    """`LIMITS` bounds each reported figure, for a measure that has no `range`.

    Where the far machine picks its own points, `USUAL` has those for a figure that it does not report.
    """

    LIMITS: Mapping[str, tuple[float, float]]
    USUAL: Mapping[str, Sequence[float]] | None

    def foretold_by(self, measure: Measure) -> tuple[str, float]:
        """The reported figure that a timed result must be near, and how near. Empty for none."""

    def pack(
        self, target: Target, arch: str, points: Sequence[tuple[Measure, GridPoint]]
    ) -> tuple[dict[str, str], dict[str, str]]:
        """The files of the target's folder, and the texts for its Contents."""

    def recording(self, target: Target, raw: Path, contents: Contents) -> Recording[Any]:
        """Raises BadInput for raw results that are damaged."""


def packing(kind: str) -> Packing:
    return cast(Packing, member("backends", kind, "packing"))
