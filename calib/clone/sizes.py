"""Which cache sizes lie between those that were counted, and which of them are worth counting."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from calib.core.profile import Cache, Geometry, Reading

STEEP = 0.5  # the misses before a fall, over those after it, less 1
FIRST_LEVELS = ("l1i", "l1d")


def curve_in(readings: Sequence[Reading], level: str) -> dict[Cache, float]:
    found = {
        getattr(each.geometry, level): each.metrics[f"{level}_mpki"]
        for each in readings
        if each.geometry and f"{level}_mpki" in each.metrics
    }
    return dict(sorted(found.items(), key=lambda pair: pair[0].size))


def halfway(small: Cache, large: Cache, step_ways: int = 1) -> Cache | None:
    """It has 8 to 15 ways, so that the sizes within an octave have the same sets."""
    size = (small.size + large.size) // 2
    way = 1 << max(0, size.bit_length() - 4)
    ways = size // way // step_ways * step_ways
    between = Cache(ways * way, ways, small.line)
    return between if small.size < between.size < large.size and between.can_be_modelled else None


def next_to_count(readings: Sequence[Reading]) -> Geometry | None:
    """Halves the steepest fall of each first level, since a loop's misses end at a cliff."""
    own = readings[0].geometry
    steepest = {level: _in_steepest(curve_in(readings, level)) for level in FIRST_LEVELS}
    chosen = {level: cache for level, cache in steepest.items() if cache}
    return replace(own, **chosen) if own and chosen else None


def _in_steepest(curve: Mapping[Cache, float]) -> Cache | None:
    falls = {
        between: (before - after) / max(1, after)
        for (small, before), (large, after) in pairwise(curve.items())
        if (between := halfway(small, large, step_ways=2))
    }
    return max((each for each in falls if falls[each] > STEEP), key=falls.__getitem__, default=None)
