"""Reuse at every size of line and number of ways, from a few counts of misses and typical shapes."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from calib.clone.figures import USUAL_TLB, held_by_code
from calib.core.causes import DISTANCES, LINES, MOST_WAYS, PAGE, SET_LINES, Reuse, set_counts
from calib.core.profile import Cache

# A capacity in lines of 64 bytes, and the misses of a fully associative cache of that size.
Anchor = tuple[float, float]
TINY = 1e-9
SHARING_ROUNDS = 6
# Lines, and the most misses that are assumed there. Below the first, they rise as the power STEEP.
SMALL_CACHES, STEEP = ((128, 50), (32, 70), (8, 120)), 1.1
LARGEST = (288 << 20) / 64
MOST_WORSE = 1.3  # than with lines half as long, in a cache of the same size
LONGEST_CACHE_LINE = 256


@dataclass(frozen=True)
class Shape:
    """Misses fall as the power `below` of the size under the least counted one, and `above` over the largest.

    Lines twice as long miss `gain` times as often as `reach` times as many of the shorter would, and have
    `first` times the first touches. Past LONGEST_CACHE_LINE the reach is `page_reach`. The footprint is at
    most `usual` lines, unless the counts need more.
    """

    below: float
    above: float
    gain: float
    reach: float
    page_reach: float
    first: float
    usual: float

    def scattered(self, how: float) -> "Shape":
        """From -1, where all of a line is used at once, to 1, where a longer one brings nothing."""
        gain, reach, page_reach = (
            float(np.interp(how, (-1, 0, 1), ends))
            for ends in ((0.5, self.gain, 1), (2, self.reach, 1), (2, self.page_reach, 1))
        )
        return replace(self, gain=gain, reach=reach, page_reach=page_reach, first=min(gain, self.first))


# Fitted to perl, xz, PostgreSQL and GAP's bfs, as traced, among the shapes that gain from longer lines.
CODE = Shape(below=1.5, above=1.45, gain=0.76, reach=1.9, page_reach=1.3, first=0.63, usual=(1 << 20) / 64)
DATA = Shape(below=0.7, above=0.3, gain=0.87, reach=1.9, page_reach=1.2, first=0.54, usual=(128 << 20) / 64)
# A cache of one way misses like a fully associative one that is smaller by this share. More ways lose less.
LOST_TO_CONFLICTS, WAYS_POWER = 0.72, 0.7


@dataclass(frozen=True)
class Curve:
    """The misses of a fully associative cache of any number of lines. It ends at the first touches."""

    lines: Sequence[float]
    rates: Sequence[float]

    def __call__(self, lines: float) -> float:
        return float(self.at(np.array(lines)))

    def at(self, lines: np.ndarray) -> np.ndarray:
        rates = np.log(np.maximum(self.rates, TINY))
        return np.asarray(np.exp(np.interp(np.log(lines), np.log(self.lines), rates)))


def anchors_of(counts: Mapping[Cache, float]) -> list[Anchor]:
    """A cache whose sets are not counted is read between two of DISTANCES, so both get its rate."""
    found = []
    for cache, rate in counts.items():
        lines = cache.size // cache.line
        sets = lines // cache.ways
        if sets in set_counts(cache.line) and cache.ways <= MOST_WAYS:
            around: Sequence[float] = [sets * _useful(cache.ways)]
        else:
            around = DISTANCES[max(0, bisect_right(DISTANCES, lines) - 1) : bisect_left(DISTANCES, lines) + 1]
        found += [(each * cache.line / 64, rate) for each in around]
    return found


def reaching(
    first_level: list[Anchor], shape: Shape, length: int, tlb_misses: float, last_level: Sequence[Anchor] = ()
) -> list[Anchor]:
    """A TLB misses no more than a cache of as many lines. Adds that size, unless it was counted."""
    lines, (largest, least) = 2.0 * USUAL_TLB[0] * USUAL_TLB[1], max(first_level)
    anchors, rate = [*first_level, *last_level], min(1.5 * tlb_misses, least)
    is_free = largest < lines / 2 and all(at > 2 * lines for at, _ in last_level)
    return first_level + [(lines, rate)] * (is_free and curve_through(anchors, shape, length)(lines) < rate)


def curves_of(
    l1i: list[Anchor], l1d: list[Anchor], llc: Sequence[Anchor], length: int, longest: int
) -> tuple[int, Curve, Curve]:
    """The length, the code's curve and the data's.

    Of the last level's misses, code has what its own curve leads to: at most half, unless counted.
    """
    held = [lines / 4 for lines, _ in llc]
    for _ in range(SHARING_ROUNDS):
        shared = [(own, lines - own, rate) for own, (lines, rate) in zip(held, llc, strict=True)]
        code = curve_through(l1i, CODE, length)
        of_code = l1i + [
            (own, rate / 2) for own, _, rate in shared if own > max(l1i)[0] and code(own) > rate / 2
        ]
        code = curve_through(of_code, CODE, length)
        of_data = l1d + [(rest, max(0, rate - code(own))) for own, rest, rate in shared if rest > max(l1d)[0]]
        length = min(longest, length_for(length, of_code, of_data))
        code, data = curve_through(of_code, CODE, length), curve_through(of_data, DATA, length)
        held = [(own + 2 * held_by_code(code, data, own + rest)) / 3 for own, rest, _ in shared]
    return length, code, data


def length_for(length: int, *sides: Sequence[Anchor]) -> int:
    """The nearest number of instructions whose first touches cover what is reused, and fit in memory."""
    for anchors in sides:
        farthest, least = max(anchors)[0], min(rate for _, rate in anchors)
        reused = max((lines for lines, rate in anchors if rate > 1.2 * least), default=0)
        length = max(length, int(1000 * 1.25 * reused / max(least, TINY)))
        if 1.25 * farthest > LARGEST:
            length = min(length, int(1000 * LARGEST / max(least, TINY)))
    return length


def curve_through(anchors: Sequence[Anchor], shape: Shape, length: int) -> Curve:
    """A footprint is as many lines as are touched first, and no reuse is farther than that."""
    lines = sorted(dict(anchors))
    rates = np.minimum.accumulate([dict(anchors)[each] for each in lines]).tolist()
    last, least, thousands = lines[-1], rates[-1], length / 1000
    if least * thousands > last:
        meeting = last * (least * thousands / last) ** (1 / (1 + shape.above))
        footprint = min(meeting, max(shape.usual, 2 * last), LARGEST)
        if footprint > last:
            before = max(last * 1.01, footprint / 1.5)
            lines += [before, max(before * 1.01, footprint)]
            rates += [
                max(footprint / thousands, least * (last / before) ** shape.above),
                footprint / thousands,
            ]
    else:
        # The footprint ends short of the last count.
        footprint = least * thousands
        reused = max((at for at, rate in zip(lines, rates, strict=True) if rate > 1.2 * least), default=0)
        if reused < footprint and (at := int(np.searchsorted(lines, footprint))) and lines[at - 1] == reused:
            lines.insert(at, footprint)
            rates.insert(at, rates[at])
    for smaller, most in SMALL_CACHES:
        if smaller < lines[0] / 1.1:
            slope = shape.below if smaller == SMALL_CACHES[0][0] else STEEP
            rates.insert(0, max(rates[0], min(most, rates[0] * (lines[0] / smaller) ** slope)))
            lines.insert(0, smaller)
    return Curve(lines, rates)


def reuses(curve: Curve, shape: Shape, tlb_misses: float | None) -> tuple[Reuse, ...]:
    """Where TLB misses are known, they say how scattered the lines are."""
    if tlb_misses is not None:
        low, high, entries = -1.0, 1.0, USUAL_TLB[0] * _useful(USUAL_TLB[1])
        for _ in range(20):
            middle = (low + high) / 2
            is_short = _by_line(curve, shape.scattered(middle))[PAGE](entries) < tlb_misses
            low, high = (middle, high) if is_short else (low, middle)
        shape = shape.scattered(low)
    curves = _by_line(curve, shape)
    return tuple(_reuse(line, curves[line]) for line in LINES)


def _by_line(curve: Curve, shape: Shape) -> dict[int, Curve]:
    lines = np.union1d(2 ** np.arange(0, 28, 1 / 8), curve.lines)
    rates, first = curve.at(lines), curve.rates[-1]
    again = curve.at(lines / shape.reach) - first
    shorter = np.clip(
        first / shape.first + again / shape.gain, *np.outer((1 / MOST_WORSE, 2), curve.at(lines / 2))
    )
    curves = {32: Curve(lines.tolist(), np.maximum(shorter, rates).tolist()), 64: curve}
    for line, longer in pairwise(1 << power for power in range(6, LINES[-1].bit_length())):
        first, same_size = curves[line].rates[-1], curves[line].at(2 * lines)
        reach = shape.reach if longer <= LONGEST_CACHE_LINE else shape.page_reach
        rates = shape.first * first + shape.gain * (curves[line].at(reach * lines) - first)
        if longer <= LONGEST_CACHE_LINE:
            rates = np.minimum(rates, MOST_WORSE * same_size)
        curves[longer] = Curve(lines.tolist(), rates.tolist())
    return curves


def _useful(ways: int) -> float:
    return float(ways * (1 - LOST_TO_CONFLICTS / ways**WAYS_POWER))


def _reuse(line: int, curve: Curve) -> Reuse:
    first, beyond = curve(DISTANCES[-1]), curve.at(np.array(DISTANCES))
    ways = np.array([_useful(each) for each in range(1, MOST_WAYS + 1)])
    sets = [tuple(curve.at(count * ways).tolist()) for count in set_counts(line)] if line in SET_LINES else []
    return Reuse(line, first, tuple(beyond[beyond > first * (1 + TINY)].tolist()), tuple(sets))
