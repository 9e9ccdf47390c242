"""A command's cycles where there is no PMU: its processor time, at the clock that a chain of adds shows."""

import fcntl
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryFile

from calib.clone.profilers.workload import Runnable, Used
from calib.core.machine import Machine
from calib.places.local.turns import machine_turn
from calib.toolchain.compiler import find_compiler

RULER = Path(__file__).with_name("ruler.c")
FEWEST_RUNS, MOST_RUNS = 3, 200
MOST_RULERS = 4
OF_FREE_RATE = 0.95
QUIET = 0.1  # of a run, with a neighbour on the core
MOST_TAKEN = 0.5  # of the core, by that neighbour
OVERTIME = 1.5  # of the budget, while no run has been quiet


@dataclass(frozen=True)
class Lap:
    """One run. `no_op_rates` were sampled meanwhile on each core that it could use, if those were few."""

    used: Used
    hertz: float
    no_op_rates: tuple[float, ...] = ()

    @property
    def seconds(self) -> float:
        return self.used.user + self.used.system


@dataclass(frozen=True)
class Timed:
    """`cycles` and `seconds` leave out the kernel's. `spread` is how much longer the median run took.

    `shared` is the share of the quietest run for which the core had a neighbour, as another guest may be.
    """

    cycles: float
    seconds: float
    runs: int
    spread: float
    kernel_share: float = 0
    shared: float = 0


class Stopwatch:
    """`ruler` is the program of ruler.c."""

    def __init__(self, ruler: Path, core: int) -> None:
        self._ruler, self._core = ruler, core

    def time(
        self, workload: Runnable, budget_s: float, parallel: bool = False, earlier: Sequence[Lap] = ()
    ) -> Timed:
        """It is held to one core, unless it is `parallel`. `earlier` runs, on any core, count too."""
        laps = [each if parallel else replace(each, no_op_rates=()) for each in earlier]
        start = time.monotonic()
        with machine_turn() if parallel else self.pinned():
            while len(laps) < MOST_RUNS:
                laps.append(self.lap(workload))
                spent, timed = time.monotonic() - start, concluded(laps)
                after_another = spent + spent / (len(laps) - len(earlier))
                allowed = budget_s * (OVERTIME if timed.shared > QUIET else 1)
                if len(laps) >= FEWEST_RUNS and after_another > allowed:
                    break
        return concluded(laps)

    def lap(self, workload: Runnable, shown: bool = False) -> Lap:
        cores = os.sched_getaffinity(0)
        with TemporaryFile() as printed:
            fcntl.fcntl(printed, fcntl.F_SETFL, os.O_APPEND)
            with ExitStack() as rulers:
                for core in sorted(cores)[:MOST_RULERS]:
                    ruler = subprocess.Popen([self._ruler], stdin=subprocess.PIPE, stdout=printed, env={})
                    os.sched_setaffinity(rulers.enter_context(ruler).pid, {core})
                used = workload.run((), shown)
            printed.seek(0)
            clocks, rates = zip(*(map(float, line.split()) for line in printed), strict=True)
        usual = median(clocks)
        hertz = fmean([each for each in clocks if abs(each / usual - 1) < 0.25] or clocks)
        return Lap(used, hertz, rates if len(cores) <= MOST_RULERS else ())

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


def stopwatch_in(folder: Path, machine: Machine) -> Stopwatch:
    shutil.copy(RULER, folder)
    find_compiler(machine.arch).run(["-O2", RULER.name, "-o", "ruler"], folder)
    return Stopwatch(folder / "ruler", machine.core)


def concluded(laps: Sequence[Lap]) -> Timed:
    """A neighbour only ever slows a run, so the quickest counts, less what one on its own core took."""
    cycles = [each.seconds * each.hertz for each in laps]
    probed = [(count, each.no_op_rates) for count, each in zip(cycles, laps, strict=True) if each.no_op_rates]
    rates = sorted(rate for _, each in probed for rate in each)
    free = OF_FREE_RATE * rates[len(rates) * 97 // 100] if rates else 0
    shares = [(count, fmean(rate < free for rate in each)) for count, each in probed]
    least, taken = min((share for _, share in shares), default=0), _taken(shares)
    # The less that a run needs correcting, the less a wrong correction matters.
    alone = [count * (1 - taken * share) for count, share in shares if share <= least + QUIET]
    best = min(cycles + alone)
    # Linux knows the sum exactly, and splits it by sampling. So the split is taken over all of the runs.
    kernel = sum(each.used.system for each in laps) / max(1e-9, sum(each.seconds for each in laps))
    user = best * (1 - kernel)
    spread = median(cycles) / max(1, best) - 1
    return Timed(user, user / median(each.hertz for each in laps), len(laps), spread, kernel, least)


def _taken(runs: Sequence[tuple[float, float]]) -> float:
    """The share of its speed that a neighbour costs this workload, from runs' cycles and shares with one.

    Speed falls in a line with that share. Runs that differ little in it show no slope, and give 0.
    """
    pairs = [(1 / count, share) for count, share in runs if count]
    if len(pairs) < 2:
        return 0
    speed, share = map(fmean, zip(*pairs, strict=True))
    variation = sum((each - share) ** 2 for _, each in pairs) + QUIET**2 / 4
    slope = min(0, sum((fast - speed) * (each - share) for fast, each in pairs) / variation)
    return min(MOST_TAKEN, -slope / (speed - slope * share))
