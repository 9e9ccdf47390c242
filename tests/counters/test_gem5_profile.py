"""The statistics written here are synthetic, under gem5's names."""

import pytest
from pytest import approx

from calib.core.errors import BadInput
from calib.counters.counter_file import read_counters

NEWER = {
    "numCycles": 500,
    "commitStats0.numInsts": 1000,
    "commitStats0.numLoadInsts": 300,
    "commitStats0.numStoreInsts": 100,
    "commitStats0.committedControl::IsControl": 200,
    "branchPred.mispredicted_0::total": 4,
    "branchPred.condIncorrect": 9,
}
OLDER = {
    "numCycles": 500,
    "numInsts": 1300,
    "committedInsts": 1000,
    "commit.loads": 300,
    "commit.memRefs": 400,
    "commit.branches": 200,
    "commit.branchMispredicts": 4,
}
METRICS = {"ipc": 2, "load_share": 0.3, "store_share": 0.1, "branch_share": 0.2, "branch_mpki": 4}


def under(path, statistics):
    return {f"{path}.{name}": value for name, value in statistics.items()}


def dump(statistics):
    lines = "".join(
        f"{name:<60} {value}   # A count\n" for name, value in {"simInsts": 7, **statistics}.items()
    )
    return (
        f"\n---------- Begin Simulation Statistics ----------\n{lines}\n--- End Simulation Statistics ---\n"
    )


@pytest.mark.parametrize("core", [under("board.processor.cores.core", NEWER), under("system.cpu", OLDER)])
def test_newer_and_older_names_give_the_same_metrics(core):
    reading = read_counters(dump(core))
    assert (reading.source, reading.instructions, reading.metrics) == ("gem5", 1000, approx(METRICS))


def test_a_line_misses_once_and_the_last_level_is_the_outermost():
    caches = {f"{name}.demandAccesses::total": 90 for name in ("icache", "l1d-cache-0", "l2", "l3")}
    caches |= {"l1d-cache-0.demandMisses::total": 80, "l1d-cache-0.demandMshrMisses::total": 10}
    caches |= {"l2.demandMshrMisses::total": 6, "l3.demandMshrMisses::total": 3}
    metrics = read_counters(dump(under("system.cpu", NEWER) | under("system", caches))).metrics
    assert metrics == approx(METRICS | {"l1i_mpki": 0, "l1d_mpki": 10, "llc_mpki": 3})


def test_a_tlb_that_was_never_consulted_is_missing():
    tlbs = {"dtb.rdAccesses": 9, "dtb.rdMisses": 2, "dtb.wrMisses": 1, "itb.accesses": 0, "itb.misses": 0}
    metrics = read_counters(dump(under("system.cpu", NEWER | under("mmu", tlbs)))).metrics
    assert metrics == approx(METRICS | {"dtlb_mpki": 3})


def test_idle_cores_are_left_out_and_cores_of_two_kinds_are_refused():
    two = under("system.cpu0", NEWER) | under("system.cpu1", NEWER)
    reading = read_counters(dump(two | {"system.cpu2.numCycles": 900}))
    assert (reading.instructions, reading.metrics) == (2000, approx(METRICS))
    with pytest.raises(BadInput, match="different kinds"):
        read_counters(dump(two | under("system.switch_cpus0", NEWER)))


def test_dumps_must_be_chosen_between_and_one_cut_short_is_refused():
    first, second = (dump(under("system.cpu", NEWER | {"numCycles": cycles})) for cycles in (500, 250))
    text = first + second + first[:300]
    assert [read_counters(text, run).metrics["ipc"] for run in (1, 2)] == [2, 4]
    for run, cause in ((None, "holds 3 dumps"), (3, "cut short")):
        with pytest.raises(BadInput, match=cause):
            read_counters(text, run)
