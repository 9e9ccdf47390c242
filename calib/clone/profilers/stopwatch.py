"""A command's cycles where there is no PMU: its processor time, at the clock that a chain of adds shows."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from calib.clone.profilers.workload import Used, Workload
from calib.places.local.turns import machine_turn

RULER = Path(__file__).with_name("ruler.c")
FEWEST_RUNS, MOST_RUNS = 3, 200


@dataclass(frozen=True)
class Timed:
    """`spread` is how much longer the median run took than the quickest, as a share."""

    cycles: float
    seconds: float
    runs: int
    spread: float


class Stopwatch:
    """`ruler` is the program of ruler.c."""

    def __init__(self, ruler: Path, core: int) -> None:
        self._ruler, self._core = ruler, core

    def hertz(self) -> float:
        with self.pinned():
            return float(subprocess.check_output([self._ruler], env={}))

    def time(self, workload: Workload, budget_s: float) -> Timed:
        """Cycles outside the kernel, in the quickest run: a neighbour only ever slows one."""
        runs: list[Used] = []
        clocks, end = [self.hertz()], time.monotonic() + budget_s
        with self.pinned():
            while len(runs) < FEWEST_RUNS or (time.monotonic() < end and len(runs) < MOST_RUNS):
                runs.append(workload.run())
                clocks += [self.hertz()] * (len(runs) in (1, 2, 4, 8, 16, 32, 64))
        # Linux knows the sum exactly, and splits it by sampling. So the split is taken over all of the runs.
        totals = [each.user + each.system for each in runs]
        seconds = min(totals) * sum(each.user for each in runs) / max(1e-9, sum(totals))
        return Timed(
            seconds * median(clocks), seconds, len(runs), median(totals) / max(1e-9, min(totals)) - 1
        )

    @contextmanager
    def pinned(self) -> Iterator[None]:
        """What this thread starts meanwhile stays on the one core."""
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {self._core})
        try:
            with machine_turn():
                yield
        finally:
            os.sched_setaffinity(0, allowed)
