"""What a trace holds. It stays in memory, and only `phases.py`'s rates reach a profile."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calib.clone.profilers.workload import Used
from calib.core.profile import Geometry

Numbers = NDArray[np.float64]
Counts = Mapping[str, Numbers]


@dataclass(frozen=True)
class Options:
    """The run's `full` first instructions are studied in full, and then windows of `window` instructions.

    They make up `share` of the rest, or with None ever less of it. Intervals end at `cuts`, which are counts
    of a process's instructions, and at its end. `words` are further options for the tool.

    After `exact` instructions of all processes, the first level and the predictor of indirect branches run
    only in stretches of `stretch` instructions. With None they always run.
    """

    cuts: tuple[int, ...] = ()
    full: int = 1 << 23
    share: float | None = None
    window: int = 24_000
    words: tuple[str, ...] = ()
    exact: int | None = 1_500_000_000
    stretch: int = 1 << 18


@dataclass(frozen=True)
class Interval:
    """A stretch of one process. `counts` has the tool's counters by name, and adds up over intervals.

    Those that were sampled are scaled up from the `studied` instructions. Times are `time.monotonic`'s.
    The misses of the first level and of indirect branches are estimates for the `skipped` instructions.
    """

    counts: Counts
    start_s: float
    end_s: float
    studied: int
    skipped: int = 0

    @property
    def instructions(self) -> int:
        return int(self.counts["executed"][0])

    @property
    def threads(self) -> dict[int, int]:
        """The instructions of each that ran, by the order in which the process made them."""
        counted = self.counts["threads"]
        return {int(thread): int(counted[thread]) for thread in np.flatnonzero(counted)}


@dataclass(frozen=True)
class Process:
    """With all the programs that it ran. `is_whole` is false if it was killed before its last counts.

    `processor_s` is its own time under the tracer.
    """

    pid: int
    parent: int
    intervals: tuple[Interval, ...]
    processor_s: float
    is_whole: bool


@dataclass(frozen=True)
class Trace:
    """`processes` come in the order that they started. `geometry` is what `missed` was counted with."""

    processes: tuple[Process, ...]
    geometry: Geometry
    used: Used

    @property
    def intervals(self) -> tuple[Interval, ...]:
        return tuple(interval for process in self.processes for interval in process.intervals)

    @property
    def instructions(self) -> int:
        return sum(each.instructions for each in self.intervals)

    @property
    def sampled(self) -> float:
        """The share that was studied in full."""
        return sum(each.studied for each in self.intervals) / max(1, self.instructions)

    @property
    def skipped(self) -> float:
        """The share whose misses of the first level and of indirect branches are estimates."""
        return sum(each.skipped for each in self.intervals) / max(1, self.instructions)

    @property
    def lost(self) -> int:
        """The processes whose last counts are missing."""
        return sum(not each.is_whole for each in self.processes)
