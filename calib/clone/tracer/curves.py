"""Turns the tool's histograms into misses at each size of cache."""

import numpy as np

from calib.clone.tracer.records import Counts, Numbers
from calib.core.causes import DISTANCES, LINES, MOST_WAYS, SET_LINES, Reuse, set_counts

SIDES = ("code", "data")
# As in tool/reuse.c: for each of LINES, the longest distance that the windows measure.
MOST_LINES = (1 << 16, 1 << 16, 1 << 15, 1 << 14, 1 << 13, 1 << 12, 1 << 12)
DIGITS = 5
MOST_FACTOR = 2


def reuses_of(counts: Counts, side: str) -> tuple[Reuse, ...]:
    """One for each of LINES."""
    index, per_thousand = SIDES.index(side), 1000 / counts["executed"][0]

    def of_side(name: str, *shape: int) -> Numbers:
        return np.asarray(counts[name].reshape(len(SIDES), *shape)[index] * per_thousand)

    first, first_seen = of_side("first", -1), of_side("first_in_windows", -1)
    near, far = (_misses(of_side(name, len(LINES), -1)) for name in ("distances", "long_distances"))
    # What the windows' weights left of the difference from the machine's own cache.
    own_line = LINES.index(64)
    exact, seen = (counts[name][index] * per_thousand for name in ("missed", "missed_in_windows"))
    exact, seen = exact - first[own_line], seen - first_seen[own_line]
    factor = exact / seen if seen > 0 and 1 / MOST_FACTOR < exact / seen < MOST_FACTOR else 1
    rows, reuses = _misses(of_side("depths", -1, MOST_WAYS + 1)), []
    for size, line in enumerate(LINES):
        own, rows = np.split(rows, [len(set_counts(line)) if line in SET_LINES else 0])
        # First touches come in bursts, which windows miss, and are known exactly.
        sets, beyond = (factor * np.maximum(each - first_seen[size], 0) for each in (own, near[size]))
        measured = DISTANCES.index(MOST_LINES[size]) + 1
        beyond[measured:] = np.minimum(far[size, measured:], beyond[measured - 1])
        reuses.append(_reuse(line, first[size], beyond, sets))
    return tuple(reuses)


def _misses(histograms: Numbers) -> Numbers:
    """For each place but the last, those that lie deeper."""
    return np.cumsum(histograms[:, :0:-1], axis=1)[:, ::-1]


def _reuse(line: int, first: float, beyond: Numbers, sets: Numbers) -> Reuse:
    def rates(again: Numbers) -> tuple[float, ...]:
        return tuple(_rounded(first + each) for each in again.tolist())

    return Reuse(line, _rounded(first), rates(beyond[beyond > 0]), tuple(map(rates, sets)))


def _rounded(rate: float) -> float:
    return float(f"{rate:.{DIGITS}g}")
