"""Turns the tool's histograms into misses at each size of cache."""

import numpy as np

from calib.clone.tracer.records import Counts, Numbers
from calib.core.causes import DISTANCES, LINES, MOST_WAYS, SET_LINES, Reuse, set_counts
from calib.core.profile import Geometry

SIDES = ("code", "data")
SHAPES = [(line, sets) for line in SET_LINES for sets in set_counts(line)]
# As in tool/reuse.c: for each of LINES, the longest distance that the windows measure.
MOST_LINES = (1 << 16, 1 << 16, 1 << 15, 1 << 14, 1 << 13, 1 << 12, 1 << 12)
DIGITS = 5
MOST_FACTOR = 2


def own_and_seen(exact: Counts, windows: Counts, geometry: Geometry) -> Numbers:
    """For each side, the first level's misses less first touches: counted, and as the windows have them."""
    found = np.zeros((len(SIDES), 2))
    for side, cache in enumerate((geometry.l1i, geometry.l1d)):
        sets = cache.size // (cache.ways * cache.line)
        if (cache.line, sets) in SHAPES and cache.ways <= MOST_WAYS:
            depths = windows["depths"].reshape(len(SIDES), len(SHAPES), -1)[
                side, SHAPES.index((cache.line, sets))
            ]
            place = side * len(LINES) + LINES.index(cache.line)
            found[side, 0] = exact["missed"][side] - exact["first"][place]
            found[side, 1] = depths[cache.ways :].sum() - windows["first"][place]
    return found


def reuses_of(counts: Counts, side: str) -> tuple[Reuse, ...]:
    """One for each of LINES."""
    index, per_thousand = SIDES.index(side), 1000 / counts["executed"][0]

    def of_side(name: str, *shape: int) -> Numbers:
        return np.asarray(counts[name].reshape(len(SIDES), *shape)[index] * per_thousand)

    first, first_seen = of_side("first", -1), of_side("first_in_windows", -1)
    near, far = (_misses(of_side(name, len(LINES), -1)) for name in ("distances", "long_distances"))
    rows, reuses = _misses(of_side("depths", len(SHAPES), -1)), []
    # The windows' weights leave a little of their difference from the machine's own cache.
    own, seen = counts["own_and_seen"][index]
    factor = own / seen if seen / MOST_FACTOR < own < seen * MOST_FACTOR else 1
    for size, line in enumerate(LINES):
        sets = rows[[line == each for each, _ in SHAPES]]
        # First touches come in bursts, which windows miss, and are known exactly.
        sets, beyond = (factor * np.maximum(each - first_seen[size], 0) for each in (sets, near[size]))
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
