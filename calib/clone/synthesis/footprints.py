"""Predicts the misses of walks that take turns.

Each has lines of its own, so the time until it comes back to one does not depend on the others. The lines
that all of them touch in that time are its reuse distance (Xiang et al., ASPLOS 2013).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammainc

from calib.clone.synthesis.designs import Design, Vector
from calib.clone.synthesis.walks import CONFLICTS_SPAN, LINE, PAGE_LINES, Walk
from calib.core.causes import DISTANCES, Reuse

Matrix = NDArray[np.float64]
UNEVEN = 0.12  # the share of the walks' lines that fall on the sets as if by chance
MOST_WAYS_COUNTED = 32
STEPS = 4  # in an octave of time
_MEANS = np.geomspace(1e-4, 4 * MOST_WAYS_COUNTED, 600)
# The chance that a Poisson count with each mean reaches each number of ways.
_REACHES = np.vstack(
    [np.ones_like(_MEANS), *(gammainc(ways, _MEANS) for ways in range(1, MOST_WAYS_COUNTED + 1))]
)
_RISES = np.diff(_REACHES)


@dataclass(frozen=True)
class Backdrop:
    """What a clone touches besides its walks, in lines and pages: always, once a `tick`, and at its start.

    `records` is the lines that each visit reads to learn where it is.
    """

    hot: tuple[float, float]
    each_tick: tuple[float, float]
    at_start: tuple[float, float]
    records: float
    tick: float


class Clock:
    """The time that a workload takes to touch each number of lines: its footprint grows as fast as a cache
    of that size misses.
    """

    def __init__(self, reuse: Reuse) -> None:
        self.lines = np.array(DISTANCES, dtype=float)
        self._misses = np.array([reuse.at_distance(each) for each in DISTANCES]) + 1e-6
        self.times = np.cumsum(np.diff(self.lines, prepend=0) / self._misses)

    def missing(self, times: Vector | float) -> Vector:
        """The accesses whose line was last used longer ago than that."""
        return np.asarray(np.interp(times, self.times, self._misses))

    def lines_in(self, time: float) -> float:
        return float(np.interp(time, self.times, self.lines))

    def time_for(self, lines: float) -> float:
        return float(np.interp(lines, self.lines, self.times))


@dataclass(frozen=True)
class Turns:
    """For each walk: the time of a lap, the time between its bursts, and the share of it not yet touched.

    The times of one that is not `is_exact` are rounded to STEPS, so that hundreds cost little.
    """

    walks: Sequence[Walk]
    periods: Vector
    intervals: Vector
    untouched: Vector
    is_exact: NDArray[np.bool_]

    def of(self, chosen: NDArray[np.intp]) -> "Turns":
        walks, times = [self.walks[at] for at in chosen], (self.periods[chosen], self.intervals[chosen])
        return Turns(walks, *times, self.untouched[chosen], self.is_exact[chosen])


@dataclass(frozen=True)
class Prediction:
    """`slopes` says how each design's misses change as each walk grows, at the same period.

    `growth` says the same of the footprints at a range of times, as shares of them. `filled` is how much of
    each the walks make.
    """

    misses: Vector
    slopes: Matrix
    growth: Matrix
    filled: Vector


class Footprints:
    def __init__(self, designs: Sequence[Design], backdrop: Backdrop) -> None:
        self._backdrop = backdrop
        self._lines, self._sets, self._ways = np.array([(x.line, x.sets, x.ways) for x in designs]).T

    def misses(self, turns: Turns, rates: Vector, length: float) -> Vector:
        """`rates` are lines visited, in a run of that `length`."""
        running = np.append(np.flatnonzero(rates), 0)
        return self._predict(turns.of(running), np.append(rates[running[:-1]], 0), length, None, False).misses

    def predict(
        self, turns: Turns, rates: Vector, length: float, clocks: Mapping[int, Clock] | None = None
    ) -> Prediction:
        """With the original's `clocks`, its footprints stand for the walks', and misses are linear."""
        return self._predict(turns, rates, length, clocks, True)

    def _predict(
        self, turns: Turns, rates: Vector, length: float, clocks: Mapping[int, Clock] | None, has_slopes: bool
    ) -> Prediction:
        columns = _Columns(turns, rates)
        misses, slopes = np.zeros(len(self._lines)), np.zeros((len(self._lines), len(rates)))
        growth, filled = [], []
        for line in map(int, np.unique(self._lines)):
            rows, level = self._lines == line, _Level(columns, line, self._backdrop, length, clocks)
            sets, ways = self._sets[rows, None], self._ways[rows, None]
            own, fixed = level.misses(sets, ways)
            misses[rows] = own @ rates + fixed
            if has_slopes:
                slopes[rows] = own if clocks else own + level.crowding(sets, ways)
                marks = level.marks((sets * ways).min() / 2, 2 * length)
                growth.append(level.growth(marks) / level.footprint[marks, None])
                filled.append(level.filled[marks])
        return Prediction(misses, slopes, np.vstack(growth or [[]]), np.concatenate(filled or [[]]))


class _Columns:
    """Walks as arrays."""

    def __init__(self, turns: Turns, rates: Vector) -> None:
        table = np.array([each.figures for each in turns.walks], dtype=float).T
        self.run, self.pitch, self.columns, self.rivals, self.stagger, self.halves, self.burst, self.span = (
            table
        )
        self.turns, self.rates = turns, rates

    def page_intervals(self, size: int) -> Vector:
        """Between uses of a conflict's pages, by it or by any other."""
        at = np.flatnonzero(self.rivals)
        used = np.zeros((len(at), (CONFLICTS_SPAN + size) // size))
        for row, walk in zip(used, (self.turns.walks[each] for each in at.tolist()), strict=True):
            row[[page * PAGE_LINES // size for page in walk.pages]] = 1
        often, is_running = 1 / self.turns.intervals[at, None], self.rates[at, None] > 0
        uses = (used * often * is_running).sum(axis=0) + often * ~is_running
        found = self.turns.intervals.copy()
        found[at] = (used / np.maximum(uses, 1e-30)).sum(axis=1) / used.sum(axis=1)
        return found

    def thrashing(self, line: int, way_bytes: Matrix, ways: Matrix) -> Matrix:
        """The share of a conflict's lines that lie in sets with more of them than ways."""
        found, at = np.zeros((len(ways), len(self.rivals))), np.flatnonzero(self.rivals)
        skewed, rivals = self.pitch[at] % 2, self.rivals[at]
        rivals = np.where(skewed, np.minimum(rivals, line / LINE), rivals)
        crowded = rivals * np.minimum(1, (self.pitch[at] + skewed) * LINE / way_bytes)
        crowded *= np.maximum(1, self.run[at] * LINE / way_bytes)
        crowded /= 1 + (self.stagger[at] >= line)
        found[:, at] = np.clip((crowded - ways) * (ways + 1) / np.maximum(crowded, 1), 0, 1)
        return found


class _Level:
    """The walks' reuse at one size of line.

    For each line that a walk visits, some of this size are `new` to the visit. Some were last used a lap ago,
    and some a burst ago.
    """

    def __init__(
        self,
        walks: _Columns,
        line: int,
        backdrop: Backdrop,
        length: float,
        clocks: Mapping[int, Clock] | None,
    ) -> None:
        self._walks, self._line, turns = walks, line, walks.turns
        size, run, pitch, is_conflict = max(1, line // LINE), walks.run, walks.pitch, walks.rivals > 0
        new = np.where(size <= run, 1 / size, np.where(size <= pitch, 1 / run, pitch / run / size))
        between = walks.page_intervals(size) if size >= PAGE_LINES else turns.intervals
        lap = np.where(
            is_conflict,
            between,
            turns.periods / np.where(walks.columns > 1, np.minimum(size * new, walks.columns), 1),
        )
        self._new = new * (walks.halves if line < LINE else 1)
        self._lapped = self._new * np.where(is_conflict, walks.rivals * run / walks.burst, 1)
        self._cold = np.minimum(1, turns.untouched * lap / length)
        # A burst that ends within a line takes it up again at the next.
        unfinished = (1 - np.gcd(walks.span.astype(int), size) / size) * ~is_conflict
        self._resumed = (unfinished + backdrop.records * (size <= 4) / size) / walks.burst
        self._ticked = _at_size(backdrop.each_tick, line) / backdrop.tick
        self._at_start = _at_size(backdrop.at_start, line) / length

        spans = np.concatenate([lap, np.minimum(turns.intervals, lap), [backdrop.tick]])
        is_exact = np.concatenate([turns.is_exact, turns.is_exact, [True]])
        spans = np.where(is_exact, spans, 2 ** (np.round(STEPS * np.log2(spans)) / STEPS))
        self._times, index = np.unique(spans, return_inverse=True)
        (self._of_lap, self._of_burst), self._of_tick = index[:-1].reshape(2, -1), index[-1]
        masses = [walks.rates * self._lapped, walks.rates * self._resumed, [self._ticked]]
        self._touched = np.bincount(index, np.concatenate(masses))
        self._resident = _at_size(backdrop.hot, line) + np.cumsum(self._touched * self._times)
        self.footprint = own = self._resident + self._times * (self._touched.sum() - np.cumsum(self._touched))
        if clocks:
            self.footprint = np.interp(self._times, clocks[line].times, clocks[line].lines)
            self._resident = np.maximum(0, self.footprint - self._times * clocks[line].missing(self._times))
        self.filled = own / self.footprint

    def misses(self, sets: Matrix, ways: Matrix) -> tuple[Matrix, Vector]:
        """Each design's: for a unit of each walk's rate, and of the backdrop."""
        chance = _missing(self.footprint, self._resident, sets, ways)
        thrashing = self._walks.thrashing(self._line, sets * self._line, ways)
        own = self._new * thrashing + self._resumed * chance[:, self._of_burst]
        own += self._lapped * (self._cold + (1 - self._cold) * chance[:, self._of_lap]) * (1 - thrashing)
        return own, self._ticked * chance[:, self._of_tick] + self._at_start

    def crowding(self, sets: Matrix, ways: Matrix) -> Matrix:
        """The misses that a unit of each walk's rate causes the others."""
        first = np.bincount(self._of_lap, self._walks.rates * self._lapped * self._cold, len(self._times))
        at = np.flatnonzero(self._touched - first)
        footprint, resident = self.footprint[at], self._resident[at]
        more, fewer = (_missing(by * footprint, by * resident, sets, ways) for by in (1.1, 0.9))
        return np.asarray((more - fewer) / (0.2 * footprint) * (self._touched - first)[at] @ self.growth(at))

    def growth(self, at: NDArray[np.intp]) -> Matrix:
        """Bursts that come more often touch the same lines, and add nothing over times longer than theirs."""
        laps, bursts, is_idle = self._times[self._of_lap], self._times[self._of_burst], self._walks.rates == 0
        over_lap, over_burst = (np.minimum.outer(self._times[at], each) for each in (laps, bursts))
        over_lap *= (over_lap < laps) | is_idle | (self._walks.rivals == 0)
        over_burst *= (over_burst < bursts) | is_idle
        return np.asarray(self._lapped * over_lap + self._resumed * over_burst)

    def marks(self, least_footprint: float, longest: float) -> NDArray[np.intp]:
        """A time in each octave."""
        marks = np.unique(np.floor(np.log2(self._times)), return_index=True)[1]
        return np.asarray(marks[(self.footprint[marks] > least_footprint) & (self._times[marks] < longest)])


def intervals_of(walks: Sequence[Walk], rates: Vector, length: float) -> Vector:
    bursts = np.array([each.visited * each.burst for each in walks])
    return np.asarray(np.minimum(length, bursts / np.maximum(rates, 1e-9)))


def _at_size(lines_and_pages: tuple[float, float], line: int) -> float:
    lines, pages = lines_and_pages
    return float(lines * (pages / lines) ** (np.log2(line / LINE) / 6)) if lines else 0


def _missing(footprint: Vector, resident: Vector, sets: Matrix, ways: Matrix) -> Matrix:
    """The chance of a miss. Walks that have come round lie evenly on the sets, and the others anywhere."""
    even = np.maximum(0, resident * (1 - UNEVEN) / sets - 1)
    by_chance = (footprint - resident * (1 - UNEVEN)) / sets
    along, mean = np.modf(np.interp(np.log(by_chance), np.log(_MEANS), np.arange(len(_MEANS))) * (1 - 1e-9))
    left = ways - np.floor(even)

    def reaches(count: Matrix) -> Matrix:
        at = np.clip(count, 0, MOST_WAYS_COUNTED).astype(int), mean.astype(int)
        return np.asarray(_REACHES[at] + along * _RISES[at])

    fewer, more = reaches(left), reaches(left - 1)
    associative = expit((footprint - sets * ways) / (0.04 * sets * ways + 0.5))
    in_sets = fewer + even % 1 * (more - fewer)
    return np.asarray(np.where((sets == 1) | (ways > MOST_WAYS_COUNTED), associative, in_sets))
