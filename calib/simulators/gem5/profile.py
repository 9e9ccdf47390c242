"""Reads a workload's metrics from gem5's stats.txt, by its names before and since version 21."""

import re
from collections.abc import Sequence

from calib.core.errors import BadInput
from calib.core.profile import Reading
from calib.simulators.gem5.cache_statistics import Statistics, cache_misses
from calib.simulators.gem5.statistics import first_dump

SOURCE, RUNS = "gem5", "dumps of gem5"
BEGIN, END = "Begin Simulation Statistics", "End Simulation Statistics"
_SIMPLE = r"exec_context\.thread_\d+"
# Each core's first name that is there. simInsts will not do, as a reset leaves it running, and
# numInsts comes last because the out-of-order core once counted squashed instructions in it.
INSTRUCTIONS = (
    r"commitStats\d+\.numInsts",
    "committedInsts(?:::total)?",
    rf"{_SIMPLE}\.numInsts",
    "numInsts",
    "num_insts",
)
BUSY_CYCLES = (rf"{_SIMPLE}\.numBusyCycles", "num_busy_cycles")
OF_THE_CORE = {
    "load_share": (
        r"commitStats\d+\.numLoadInsts",
        r"commit\.loads",
        rf"{_SIMPLE}\.numLoadInsts",
        "num_load_insts",
    ),
    "store_share": (r"commitStats\d+\.numStoreInsts", rf"{_SIMPLE}\.numStoreInsts", "num_store_insts"),
    "branch_share": (
        r"commitStats\d+\.committedControl::IsControl",
        r"branchPred\.committed_\d+::total",
        r"commit\.branches",
        rf"{_SIMPLE}\.numBranches",
        "Branches",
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


def recognises(text: str) -> bool:
    return BEGIN in text or bool(re.search(r"^(?:simSeconds|sim_seconds)\s", text, re.MULTILINE))


def runs(text: str) -> list[str]:
    return text.split(BEGIN)[1:]


def reading_of(run: str) -> Reading:
    if END not in run:
        raise BadInput("gem5's statistics are cut short: the dump has no closing line", "let gem5 finish")
    statistics = first_dump(run)
    by_path = _working_cores(statistics)
    cores = list(by_path.values())
    instructions = _total(cores, INSTRUCTIONS) or 0
    counts = {name: _total(cores, names) for name, names in OF_THE_CORE.items()}
    if counts["store_share"] is None and (accesses := _total(cores, [r"commit\.(?:memRefs|refs)"])):
        counts["store_share"] = accesses - counts["load_share"] if counts["load_share"] else None
    for name, tlb in (("itlb_mpki", r"(?:mmu\.)?itb"), ("dtlb_mpki", r"(?:mmu\.)?dtb")):
        # Without an operating system, Arm and RISC-V never consult theirs.
        if _total(cores, [rf"{tlb}\.accesses", rf"{tlb}\.(?:rd|wr|ex)Accesses"]):
            counts[name] = _total(cores, [rf"{tlb}\.misses", rf"{tlb}\.(?:rd|wr|ex)Misses"])
    misses, notes = cache_misses(statistics)
    metrics = {
        name: count / instructions * (1000 if name.endswith("_mpki") else 1)
        for name, count in (counts | misses).items()
        if count is not None and (count > 0 or name not in NEVER_ZERO)
    }
    if cycles := sum(_busy_cycles(path, core, statistics) for path, core in by_path.items()):
        metrics = {"ipc": instructions / cycles, **metrics}
    if len(cores) > 1:
        notes.append(f"the counts and the busy cycles of {len(cores)} cores are added")
    if any(name.startswith(("exec_context.", "num_busy_cycles")) for name in cores[0]):
        notes.append("the simulated core has no pipeline, so its IPC says little about a real one")
    return Reading(SOURCE, metrics, int(instructions), notes=tuple(notes))


def _working_cores(statistics: Statistics) -> dict[str, Statistics]:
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
    return dict(working)


def _busy_cycles(path: str, core: Statistics, statistics: Statistics) -> float:
    """A simple core's numCycles runs on while it sleeps. The others' idleCycles are stalls, and do count."""
    cycles, busy = core["numCycles"], _total([core], BUSY_CYCLES)
    if not busy or not cycles:
        return cycles
    # gem5 applies the busy share of the whole dump to numCycles, which stops at a core's last work.
    ticks, period = statistics.get("simTicks") or statistics.get("sim_ticks"), _period(path, statistics)
    whole = max(cycles, ticks / period if ticks and period else 0)
    return min(cycles, busy / cycles * whole)


def _period(path: str, statistics: Statistics) -> float | None:
    """In ticks, of the clock domain that is nearest to the core."""
    while path := path.rpartition(".")[0]:
        for domain in ("cpu_clk_domain", "clk_domain"):
            if period := statistics.get(f"{path}.{domain}.clock"):
                return period
    return None


def _total(cores: Sequence[Statistics], patterns: Sequence[str]) -> float | None:
    for pattern in map(re.compile, patterns):
        if found := [value for core in cores for name, value in core.items() if pattern.fullmatch(name)]:
            return sum(found)
    return None
