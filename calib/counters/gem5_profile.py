"""Reads a workload's metrics from gem5's stats.txt, by the names of versions 21 to 25."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from calib.core.errors import BadInput
from calib.core.profile import Reading
from calib.counters.gem5 import CACHE_NAMES

SOURCE = "gem5"
BEGIN, END = "Begin Simulation Statistics", "End Simulation Statistics"
Statistics = Mapping[str, float]
_SIMPLE = r"exec_context\.thread_\d+"
# Each core's first name that is there. simInsts will not do, as a reset leaves it running, and
# numInsts comes last because the out-of-order core once counted squashed instructions in it.
INSTRUCTIONS = (
    r"commitStats\d+\.numInsts",
    "committedInsts(?:::total)?",
    rf"{_SIMPLE}\.numInsts",
    "numInsts",
)
OF_THE_CORE = {
    "load_share": (r"commitStats\d+\.numLoadInsts", r"commit\.loads", rf"{_SIMPLE}\.numLoadInsts"),
    "store_share": (r"commitStats\d+\.numStoreInsts", rf"{_SIMPLE}\.numStoreInsts"),
    "branch_share": (
        r"commitStats\d+\.committedControl::IsControl",
        r"branchPred\.committed_\d+::total",
        r"commit\.branches",
        rf"{_SIMPLE}\.numBranches",
    ),
    "indirect_share": (r"branchPred\.committed_\d+::(?:CallIndirect|IndirectCond|IndirectUncond)",),
    "branch_mpki": (
        r"branchPred\.mispredicted_\d+::total",
        r"commit\.branchMispredicts",
        r"branchPred\.condIncorrect",  # despite its name, branches of every kind
    ),
    "btb_mpki": (r"branchPred\.mispredictDueToBTBMiss_\d+::total",),
}
# Some versions print these for a core that never counts them.
NEVER_ZERO = ("load_share", "store_share", "branch_share")
LEVELS = {**CACHE_NAMES, "llc": r"(?:llc|slc|l4)[\w-]*"}


def is_gem5(text: str) -> bool:
    return BEGIN in text or bool(re.search(r"^simSeconds\s", text, re.MULTILINE))


def gem5_dumps(text: str) -> list[str]:
    return text.split(BEGIN)[1:]


def reading_of(dump: str) -> Reading:
    if END not in dump:
        raise BadInput("gem5's statistics are cut short: the dump has no closing line", "let gem5 finish")
    lines = re.findall(r"^(\S+)[ \t]+(\d+(?:\.\d+)?)(?!\S)", dump.partition(END)[0], re.MULTILINE)
    statistics = {name: float(value) for name, value in lines}
    cores = _working_cores(statistics)
    instructions = _total(cores, INSTRUCTIONS) or 0
    counts = {name: _total(cores, names) for name, names in OF_THE_CORE.items()}
    if counts["store_share"] is None and (accesses := _total(cores, [r"commit\.(?:memRefs|refs)"])):
        counts["store_share"] = accesses - counts["load_share"] if counts["load_share"] else None
    for name, tlb in (("itlb_mpki", r"(?:mmu\.)?itb"), ("dtlb_mpki", r"(?:mmu\.)?dtb")):
        # Without an operating system, Arm and RISC-V never consult theirs.
        if _total(cores, [rf"{tlb}\.accesses", rf"{tlb}\.(?:rd|wr|ex)Accesses"]):
            counts[name] = _total(cores, [rf"{tlb}\.misses", rf"{tlb}\.(?:rd|wr|ex)Misses"])
    misses, notes = _cache_misses(statistics)
    metrics = {
        name: count / instructions * (1000 if name.endswith("_mpki") else 1)
        for name, count in (counts | misses).items()
        if count is not None and (count > 0 or name not in NEVER_ZERO)
    }
    if cycles := _total(cores, ["numCycles"]):
        metrics = {"ipc": instructions / cycles, **metrics}
    if len(cores) > 1:
        notes.append(f"the counts and the cycles of {len(cores)} cores are added")
    if any(name.startswith("exec_context.") for name in cores[0]):
        notes.append("the simulated core has no pipeline, so its IPC says little about a real one")
    return Reading(SOURCE, metrics, int(instructions), notes=tuple(notes))


def _working_cores(statistics: Statistics) -> list[Statistics]:
    paths = [name.removesuffix("numCycles") for name in statistics if name.endswith(".numCycles")]
    cores = {
        path: {name.removeprefix(path): value for name, value in statistics.items() if name.startswith(path)}
        for path in paths
    }
    working = {path: core for path, core in cores.items() if _total([core], INSTRUCTIONS)}
    if not working:
        raise BadInput("no core committed an instruction in this dump of gem5's statistics")
    if len({re.sub(r"\d+\.(?:core\.)?$", "", path) for path in working}) > 1:
        raise BadInput(
            "cores of different kinds ran in this dump of gem5's, and their counts cannot be added",
            "reset the statistics when the cores are switched, or run on one kind",
        )
    return list(working.values())


def _total(cores: Sequence[Statistics], patterns: Sequence[str]) -> float | None:
    for pattern in map(re.compile, patterns):
        if found := [value for core in cores for name, value in core.items() if pattern.fullmatch(name)]:
            return sum(found)
    return None


def _cache_misses(statistics: Statistics) -> tuple[dict[str, float], list[str]]:
    """gem5 leaves out a cache's zeros, so one that was reached and lists no misses had none."""
    caches: dict[str, list[str]] = defaultdict(list)
    for name in statistics:
        path, _, last = name.rpartition(".")
        for level, pattern in LEVELS.items() if last == "demandAccesses::total" else ():
            if re.fullmatch(pattern, path.rpartition(".")[2], re.IGNORECASE):
                caches[level].append(path)
    outermost = next((level for level in ("llc", "l3", "l2") if level in caches), "")
    # demandMisses also has each access that waits for a line already on its way. Atomic mode has no MSHRs.
    timed = any(name.endswith(".demandMshrMisses::total") for name in statistics)
    counted = "demandMshrMisses::total" if timed else "demandMisses::total"
    misses = {
        metric: sum(statistics.get(f"{path}.{counted}", 0) for path in caches[level])
        for metric, level in (("l1i_mpki", "l1i"), ("l1d_mpki", "l1d"), ("llc_mpki", outermost))
        if level in caches
    }
    if not misses:
        return {}, ["no cache misses: only gem5's classic caches are read, under their usual names"]
    return misses, ["accesses that wait for the same line count as one miss (gem5's MSHR misses)"] * timed
