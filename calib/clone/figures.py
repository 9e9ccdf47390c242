"""The figures that a profile has, for any design."""

from calib.core.causes import LINES, Phase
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
    """A TLB is a cache whose lines are pages. The last level's misses are the code's and the data's added."""
    if cache.line not in LINES:
        return None
    sets = cache.size // cache.ways // cache.line
    rates = [phase.reuse(side, cache.line).misses(sets, cache.ways) for side in SIDES[level]]
    return None if None in rates else sum(filter(None, rates))
