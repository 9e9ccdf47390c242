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
from calib.clone.synthesis.walks import LINE, Walk
from calib.core.causes import DISTANCES, Reuse

Matrix = NDArray[np.float64]
UNEVEN = 0.12  # the share of the walks' lines that fall on the sets as if by chance
SHARED_PAGES = 0.25  # conflicts lie in the same few pages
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
    """What a clone touches besides its walks, as (lines, pages): always, once a `tick`, and once at its start.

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
        arrays = self.periods, self.intervals, self.untouched
        return Turns(
            [self.walks[at] for at in chosen], *(each[chosen] for each in arrays), self.is_exact[chosen]
        )


@dataclass(frozen=True)
class Prediction:
    """`slopes` says how each design's misses change as each walk grows, at the same period.

    `growth` says the same of the footprints at a range of times, as shares of them, and `filled` is their size.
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
        """With the original's `clocks`, its footprints stand for the walks', and misses are linear in rates."""
        return self._predict(turns, rates, length, clocks, True)

    def _predict(
        self, turns: Turns, rates: Vector, length: float, clocks: Mapping[int, Clock] | None, has_slopes: bool
    ) -> Prediction:
        columns, backdrop = _Columns(turns.walks), self._backdrop
        misses, slopes = np.zeros(len(self._lines)), np.zeros((len(self._lines), len(rates)))
        growth, filled = [np.zeros((0, len(rates)))], [np.zeros(0)]
        for line in map(int, np.unique(self._lines)):
            rows = self._lines == line
            sets, ways = self._sets[rows, None], self._ways[rows, None]
            lap, new, lapped, resumed = columns.reuse(line, turns, backdrop.records)
            spans = np.concatenate([lap, np.minimum(turns.intervals, lap), [backdrop.tick]])
            rounded = 2 ** (np.round(STEPS * np.log2(spans)) / STEPS)
            is_exact = np.concatenate([turns.is_exact, turns.is_exact, [True]])
            times, index = np.unique(np.where(is_exact, spans, rounded), return_inverse=True)
            (of_lap, of_burst), ticked = (
                index[:-1].reshape(2, -1),
                _at_size(backdrop.each_tick, line) / backdrop.tick,
            )

            touched = np.bincount(index, np.concatenate([rates * lapped, rates * resumed, [ticked]]))
            resident = _at_size(backdrop.hot, line) + np.cumsum(touched * times)
            footprint = own_footprint = resident + times * (touched.sum() - np.cumsum(touched))
            if clocks:
                footprint = np.interp(times, clocks[line].times, clocks[line].lines)
                resident = np.maximum(0, footprint - times * clocks[line].missing(times))
            chance, cold = (
                _missing(footprint, resident, sets, ways),
                np.minimum(1, turns.untouched * lap / length),
            )
            thrashing = columns.thrashing(sets * line, ways)
            own = new * thrashing + resumed * chance[:, of_burst]
            own += lapped * (cold + (1 - cold) * chance[:, of_lap]) * (1 - thrashing)
            misses[rows] = (
                own @ rates + ticked * chance[:, index[-1]] + _at_size(backdrop.at_start, line) / length
            )
            if not has_slopes:
                continue

            # Bursts that come more often touch the same lines, and add nothing over times longer than theirs.
            def grown(at: Vector) -> Matrix:
                over_lap, over_burst = (np.minimum.outer(at, times[each]) for each in (of_lap, of_burst))
                over_lap *= (over_lap < times[of_lap]) | (rates == 0) | (columns.rivals == 0)
                over_burst *= (over_burst < times[of_burst]) | (rates == 0)
                return np.asarray(lapped * over_lap + resumed * over_burst)

            reused = touched - np.bincount(of_lap, rates * lapped * cold, len(times))
            at = np.flatnonzero(reused * (not clocks))
            more, fewer = (_missing(by * footprint[at], by * resident[at], sets, ways) for by in (1.1, 0.9))
            slopes[rows] = own + ((more - fewer) / (0.2 * footprint[at]) * reused[at]) @ grown(times[at])
            marks = np.unique(np.floor(np.log2(times)), return_index=True)[1]
            marks = marks[(footprint[marks] > (sets * ways).min() / 2) & (times[marks] < 2 * length)]
            growth.append(grown(times[marks]) / footprint[marks, None])
            filled.append((own_footprint / footprint)[marks])
        return Prediction(misses, slopes, np.vstack(growth), np.concatenate(filled))


class _Columns:
    """Walks as arrays."""

    def __init__(self, walks: Sequence[Walk]) -> None:
        table = np.array([each.figures for each in walks], dtype=float).T
        self._run, self._pitch, self._columns, self.rivals, self._halves, self._burst, self._span = table

    def reuse(self, line: int, turns: Turns, records: float) -> tuple[Vector, Vector, Vector, Vector]:
        """The time of a lap, at this size of line. Then, for each line that is visited, those of this size that
        are new to the visit, that were last used a lap ago, and that were last used a burst ago.
        """
        size, run, pitch, is_conflict = max(1, line // LINE), self._run, self._pitch, self.rivals > 0
        new = np.where(size <= run, 1 / size, np.where(size <= pitch, 1 / run, pitch / run / size))
        lap = np.where(
            is_conflict, turns.intervals, turns.periods / np.where(self._columns > 1, size * new, 1)
        )
        new = new * (self._halves if line < LINE else 1)
        first_lap = self.rivals * run / self._burst * (SHARED_PAGES if size > 4 else 1)
        # A burst that ends within a line takes it up again at the next.
        resumed = (1 - np.gcd(self._span.astype(int), size) / size) * ~is_conflict + records * (
            size <= 4
        ) / size
        return lap, new, new * np.where(is_conflict, first_lap, 1), resumed / self._burst

    def thrashing(self, way_bytes: Matrix, ways: Matrix) -> Matrix:
        """The share of a conflict's lines that lie in sets with more of them than ways."""
        found, at = np.zeros((len(ways), len(self.rivals))), np.flatnonzero(self.rivals)
        crowded = self.rivals[at] * np.minimum(1, self._pitch[at] * LINE / way_bytes)
        crowded *= np.maximum(1, self._run[at] * LINE / way_bytes)
        found[:, at] = np.clip((crowded - ways) * (ways + 1) / np.maximum(crowded, 1), 0, 1)
        return found


def _at_size(lines_and_pages: tuple[float, float], line: int) -> float:
    lines, pages = lines_and_pages
    return float(lines * (pages / lines) ** (np.log2(line / LINE) / 6)) if lines else 0


def _missing(footprint: Vector, resident: Vector, sets: Matrix, ways: Matrix) -> Matrix:
    """The chance of a miss. The walks that have come round lie evenly on the sets, and the others anywhere."""
    even = np.maximum(0, resident * (1 - UNEVEN) / sets - 1)
    by_chance = (footprint - resident * (1 - UNEVEN)) / sets
    along, mean = np.modf(np.interp(np.log(by_chance), np.log(_MEANS), np.arange(len(_MEANS))) * (1 - 1e-9))
    left = ways - np.floor(even)

    def reaches(count: Matrix) -> Matrix:
        at = np.clip(count, 0, MOST_WAYS_COUNTED).astype(int), mean.astype(int)
        return np.asarray(_REACHES[at] + along * _RISES[at])

    fewer, more = reaches(left), reaches(left - 1)
    associative = expit((footprint - sets * ways) / (0.04 * sets * ways + 0.5))
    return np.where((sets == 1) | (ways > MOST_WAYS_COUNTED), associative, fewer + even % 1 * (more - fewer))
