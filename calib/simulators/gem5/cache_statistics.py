"""The lines that each level of gem5's caches fetched, for the classic caches and for Ruby's."""

import re
from collections import defaultdict
from collections.abc import Mapping

from calib.simulators.gem5.statistics import CACHE_NAMES

Statistics = Mapping[str, float]
CLASSIC = {**CACHE_NAMES, "llc": r"(?:llc|slc|l4)[\w-]*"}
# The end of a cache's path. MESI_Three_Level calls its third level L2cache, and CHI calls every one `cache`.
RUBY = {
    "l1i": rf"(?:L1)?Icache|{CACHE_NAMES['l1i']}\.cache",
    "l1d": rf"(?:L1)?D\d?cache|{CACHE_NAMES['l1d']}\.cache",
    "unified": "cacheMemory",
    "l2": rf"{CACHE_NAMES['l2']}\.cache",
    "l3": rf"L2cache|{CACHE_NAMES['l3']}\.cache",
    "llc": rf"L3CacheMemory|hnf\d*\.cntrl\.cache|{CLASSIC['llc']}\.cache",
}
OUTERMOST_FIRST = ("llc", "l3", "l2", "unified")
# The MESI protocols count a prefetch only as a transition: those that fetch a line, and those that make a
# demand miss of a line that is already on its way.
PREFETCHES = {
    "l1d": (r"(?:NP|I)\.PF_(?:Load|Store)", r"PF_IS(?:_I)?\.Load|PF_(?:IM|SM|IE)\.Store"),
    "l1i": (r"(?:NP|I)\.PF_Ifetch", r"PF_(?:Inst_)?IS(?:_I)?\.Ifetch"),
}


def cache_misses(statistics: Statistics) -> tuple[dict[str, float], list[str]]:
    """The misses for each metric, and notes. A prefetched line counts, since it would have missed."""
    lines, notes = _of_ruby(statistics), list[str]()
    if not lines:
        lines, notes = _of_classic(statistics)
    if not lines:
        return {}, ["no cache misses: no cache was reached that has one of gem5's usual names"]
    outermost = next((level for level in OUTERMOST_FIRST if level in lines), "")
    if outermost == "unified":
        notes.append("one cache holds both code and data, so its misses are given as the last level's")
    levels = {"l1i_mpki": "l1i", "l1d_mpki": "l1d", "llc_mpki": outermost}
    return {metric: lines[level] for metric, level in levels.items() if level in lines}, notes


def _of_classic(statistics: Statistics) -> tuple[dict[str, float], list[str]]:
    """gem5 leaves out a cache's zeros, so one that was reached and lists no misses had none."""
    caches: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name, value in statistics.items():
        # demand_mshr_misses became demandMshrMisses in version 21.
        if value and (found := re.fullmatch(r"(.*)\.((?:demand|overall)\w+)(?:::total)?", name)):
            for level, pattern in CLASSIC.items():
                if re.fullmatch(pattern, found[1].rpartition(".")[2], re.IGNORECASE):
                    caches[level, found[1]][found[2].replace("_", "").lower()] = value
    # The plain misses also have each access that waits for a line on its way. Atomic mode has no MSHRs.
    timed = any("mshrmisses" in name for counts in caches.values() for name in counts)
    counted = "mshrmisses" if timed else "misses"
    lines: dict[str, float] = defaultdict(float)
    for (level, _), counts in caches.items():
        lines[level] += counts.get(f"overall{counted}", counts.get(f"demand{counted}", 0))
    return lines, ["a miss is a line fetched, on demand or by a prefetch (gem5's MSHR misses)"] * timed


def _of_ruby(statistics: Statistics) -> dict[str, float]:
    lines: dict[str, float] = defaultdict(float)
    for name, value in statistics.items():
        found = re.fullmatch(r"(.*)\.(?:m_)?(?:demand|prefetch)_(hits|misses|accesses)", name)
        # tcc is a GPU's L2. The oldest classic caches have these names too, but no controller.
        if (
            not (found and value and re.search(r"ruby|cntrl|controller|\.cache\.|\.m_", name))
            or ".tcc" in name
        ):
            continue
        for level, pattern in RUBY.items():
            if re.search(rf"\.(?:{pattern})$", found[1], re.IGNORECASE):
                lines[level] += value * (found[2] == "misses")
    for level in lines.keys() & PREFETCHES:
        fetched, awaited = (_transitions(statistics, each) for each in PREFETCHES[level])
        lines[level] += max(0, fetched - awaited)
    return lines


def _transitions(statistics: Statistics, pattern: str) -> float:
    wanted = re.compile(rf"\.L[01]Cache_Controller\.(?:{pattern})(?:::total)?$")
    return sum(value for name, value in statistics.items() if wanted.search(name))
