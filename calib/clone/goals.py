"""What a clone must match: each figure of a profile, how much it matters, and how far off a clone is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

from calib.clone.sizes import curve_in, halfway
from calib.core.profile import CACHES, MIX, Cache, Geometry, Profile
from calib.report.wording import amount, number

# IPC comes first, then L1I and branch misses, then the rest.
WEIGHTS = {
    "ipc": 10,
    "l1i_mpki": 7,
    "branch_mpki": 7,
    "l1d_mpki": 5,
    "llc_mpki": 1,
    **dict.fromkeys(MIX, 0.15),
}
AT_OTHER_SIZES = {"l1i": 2, "l1d": 2, "llc": 0.4}
TOLERANCE, SIZE_TOLERANCE, MIX_TOLERANCE = 0.1, 0.2, 0.25
SMALLEST_RATE, SMALLEST_SHARE = 1, 0.2
# For a figure that is too low, and for one that is too high.
MEANINGS = {
    "ipc": ("the core stalls too much", "the core stalls too little"),
    "l1i_mpki": ("the front end is too efficient", "the front end misses too often"),
    "branch_mpki": ("the branches are too predictable", "the branches are too erratic"),
    "l1d_mpki": ("the data is too local", "the data is too scattered"),
    "llc_mpki": ("too little reaches memory", "too much reaches memory"),
}
OF_THE_MIX = ("the mix has too few of these", "the mix has too many of these")


@dataclass(frozen=True)
class Goal:
    """A miss rate has its `cache`. One that was not `counted` is interpolated between two that were."""

    metric: str
    value: float
    weight: float
    tolerance: float
    cache: Cache | None = None
    is_own: bool = True
    counted: bool = True

    @property
    def scale(self) -> float:
        """The search weighs a gap against this: the value, or a floor lest tiny figures lead it."""
        floor = 0 if self.metric == "ipc" else SMALLEST_SHARE if self.metric in MIX else SMALLEST_RATE
        return max(self.value, floor)

    @property
    def title(self) -> str:
        size = f" at {amount(self.cache.size, 'B')}" if self.cache and not self.is_own else ""
        return self.metric + size

    def error(self, got: Profile) -> float:
        return ((self.found_in(got) or 0) - self.value) / self.scale

    def diagnosis(self, got: Profile) -> str:
        meaning = MEANINGS.get(self.metric, OF_THE_MIX)[self.error(got) > 0]
        return f"{meaning}: {self.title} is {number(self.found_in(got) or 0)}, for {number(self.value)}"

    def found_in(self, profile: Profile) -> float | None:
        if self.cache is None or self.is_own:
            return wanted_metrics(profile).get(self.metric)
        return _at(curve_of(profile, self.metric.removesuffix("_mpki")), self.cache)


def wanted_metrics(profile: Profile) -> dict[str, float]:
    """Cachegrind's where there are any, since the clone is counted by it too."""
    known = {name: value for name, value in profile.metrics.items() if value is not None}
    return known | dict(profile.cachegrind.metrics if profile.cachegrind else {})


def curve_of(profile: Profile, level: str) -> dict[Cache, float]:
    return curve_in([*profile.sensitivities.caches, *filter(None, [profile.cachegrind])], level)


def goals_of(profile: Profile, own: Geometry) -> list[Goal]:
    wanted, caches = wanted_metrics(profile), {f"{level}_mpki": getattr(own, level) for level in CACHES}
    goals = [
        Goal(name, wanted[name], weight, MIX_TOLERANCE if name in MIX else TOLERANCE, caches.get(name))
        for name, weight in WEIGHTS.items()
        if name in wanted
    ]
    for level, weight in AT_OTHER_SIZES.items():
        curve, metric = curve_of(profile, level), f"{level}_mpki"
        for cache in (each for each in curve if each != getattr(own, level)):
            goals.append(Goal(metric, curve[cache], weight, SIZE_TOLERANCE, cache, is_own=False))
        for cache in filter(None, starmap(halfway, pairwise(curve))) if level != "llc" else ():
            value = _at(curve, cache) or 0
            goals.append(Goal(metric, value, weight / 2, SIZE_TOLERANCE, cache, is_own=False, counted=False))
    return goals


def unmet(goals: Sequence[Goal], got: Profile, strictness: float = 1) -> list[Goal]:
    """Those that are off by more than that share of their tolerance, the weightiest first."""
    off = [goal for goal in goals if goal.counted and abs(goal.error(got)) > strictness * goal.tolerance]
    return sorted(off, key=lambda goal: -goal.weight * abs(goal.error(got)))


def overall_error(goals: Sequence[Goal], got: Profile) -> float:
    """The weighted root mean square, over what was counted. With its floors, it is no percentage."""
    errors = [(goal.weight**2, goal.error(got)) for goal in goals if goal.counted]
    return math.sqrt(sum(weight * error**2 for weight, error in errors) / sum(weight for weight, _ in errors))


def _at(curve: Mapping[Cache, float], cache: Cache) -> float | None:
    """Between two sizes, misses are taken to fall as a power of the size."""
    if cache in curve:
        return curve[cache]
    for (small, before), (large, after) in pairwise(curve.items()):
        if small.size < cache.size < large.size:
            along = math.log(cache.size / small.size) / math.log(large.size / small.size)
            floor = 0.1 * max(before, after)  # a working set that ends here falls further than any power
            return float((before + floor) ** (1 - along) * (after + floor) ** along - floor)
    return None
