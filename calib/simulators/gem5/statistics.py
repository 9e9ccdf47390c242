"""Reads gem5's stats.txt as the events that a PMU would count."""

import re
from collections.abc import Mapping

from calib.counters import metrics

# What the standard library, se.py and calib call each cache.
CACHE_NAMES = {
    "l1d": r"(?:l1d|l1_d|dcache)[\w-]*",
    "l1i": r"(?:l1i|l1_i|icache)[\w-]*",
    "l2": r"l2(?!_?bus)[\w-]*",
    "l3": r"l3(?!_?bus)[\w-]*",
}
_OF_THE_CORE = {
    metrics.CYCLES: "numCycles",
    metrics.INSTRUCTIONS: r"commitStats0\.numInsts",
    metrics.BRANCHES: r"branchPred\.committed_0::total",
    metrics.BRANCH_MISSES: r"branchPred\.mispredicted_0::total",
    metrics.DTLB_MISSES: r"dtb\.rdMisses",
}


def first_dump(text: str) -> dict[str, float]:
    dump = text.partition("End Simulation Statistics")[0]
    lines = re.findall(r"^(\S+)[ \t]+(\d+(?:\.\d+)?)(?!\S)", dump, re.MULTILINE)
    return {name: float(value) for name, value in lines}


def event_counts(statistics: Mapping[str, float]) -> dict[str, int]:
    """gem5 leaves out a cache's zeros, so an absent count is 0 where the cache itself is there."""

    def matching(pattern: str) -> list[float]:
        return [value for name, value in statistics.items() if re.fullmatch(rf".*\.{pattern}", name)]

    counts = {event: int(sum(found)) for event, name in _OF_THE_CORE.items() if (found := matching(name))}
    present = [level for level, name in CACHE_NAMES.items() if matching(rf"{name}\.tags\..*")]
    last = "l3" if "l3" in present else "l2"
    for event, level, name in (
        (metrics.L1D_READS, "l1d", r"ReadReq\.accesses"),
        (metrics.L1D_MISSES, "l1d", r"ReadReq\.misses"),
        (metrics.L1I_MISSES, "l1i", "demandMisses"),
        (metrics.LLC_READS, last, "demandAccesses"),
        (metrics.LLC_MISSES, last, "demandMisses"),
    ):
        if level in present:
            counts[event] = int(sum(matching(rf"{CACHE_NAMES[level]}\.{name}::total")))
    return counts
