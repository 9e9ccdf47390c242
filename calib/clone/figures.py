"""The figures that a profile has, for any design."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from calib.core.causes import DISTANCES, LINES, Phase
from calib.core.profile import METRICS, Cache, Profile

# Sets and ways of a second-level TLB, whose misses are page walks.
USUAL_TLB = (128, 12)
SIDES = {"l1i": ("code",), "l1d": ("data",), "llc": ("code", "data"), "itlb": ("code",), "dtlb": ("data",)}


def known_figures(profile: Profile) -> dict[str, float]:
    """Simulated counts come before a PMU's, since the clone is counted in that way too."""
    found = {**profile.metrics, **(profile.cachegrind.metrics if profile.cachegrind else {})}
    return {name: value for name in METRICS if (value := found.get(name)) is not None}


def counted_at(profile: Profile, level: str) -> dict[Cache, float]:
    """That level's misses with each cache that the profile has a count for, the smallest first."""
    found = {
        getattr(each.geometry, level): each.metrics[f"{level}_mpki"]
        for each in (*profile.sensitivities.caches, profile.cachegrind)
        if each and each.geometry and f"{level}_mpki" in each.metrics
    }
    return dict(sorted(found.items(), key=lambda pair: pair[0].size))


def misses_with(phase: Phase, level: str, cache: Cache) -> float | None:
    """A TLB is a cache whose lines are pages. The last level holds both code and data."""
    if cache.line not in LINES:
        return None
    lines = cache.size // cache.line
    sides = [phase.reuse(side, cache.line) for side in SIDES[level]]
    alone = [rate for each in sides if (rate := each.misses(lines // cache.ways, cache.ways)) is not None]
    if len(alone) < len(sides):
        return None
    if len(sides) == 1:
        return alone[0]
    code, data = (each.at_distance for each in sides)
    held = held_by_code(code, data, lines)
    # Each keeps the conflicts that it has alone, and misses more for the room that the other takes.
    return sum(alone) + code(held) - code(lines) + data(lines - held) - data(lines)


def held_by_code(code: Callable[[float], float], data: Callable[[float], float], lines: float) -> float:
    """Its lines in a shared cache, from each side's misses by size. Both keep a line for the same time.

    A side that has some number of lines takes in the next at the rate that it misses with that many.
    """
    sizes = np.array([0, *DISTANCES[: bisect_left(DISTANCES, lines) + 1]])
    middles = ((sizes[:-1] + sizes[1:]) / 2).tolist()
    filled = [
        np.cumsum([0, *np.diff(sizes) / [max(side(each), 1e-12) for each in middles]])
        for side in (code, data)
    ]
    times = np.union1d(*filled)
    of_code, of_data = (np.interp(times, each, sizes) for each in filled)
    return float(np.interp(lines, of_code + of_data, of_code))
