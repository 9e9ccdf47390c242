"""The statistics written here are synthetic, under gem5's names."""

import pytest
from pytest import approx

from calib.clone.counter_file import read_counters
from calib.core.errors import BadInput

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


@pytest.mark.parametrize(
    ("instructions", "busy"),
    [
        ("exec_context.thread_0.numInsts", "exec_context.thread_0.numBusyCycles"),
        ("num_insts", "num_busy_cycles"),
    ],
)
def test_the_cycles_that_a_core_sleeps_do_not_count(instructions, busy):
    cores = under("system.cpu0", {"numCycles": 1000, instructions: 900, busy: "1000.000000"})
    cores |= under("system.cpu1", {"numCycles": 1000, instructions: 9, busy: 10})
    assert read_counters(dump(cores)).metrics == approx({"ipc": 0.9})
    # It worked for the first half and then stopped, so gem5 takes half of that half for busy.
    early = under("system.cpu", {"numCycles": 500, instructions: 450, busy: 250})
    clock = {"simTicks": 500_000, "system.cpu_clk_domain.clock": 500, "system.clk_domain.clock": 1000}
    assert read_counters(dump(early | clock)).metrics == approx({"ipc": 0.9})


def test_the_idle_cycles_of_a_pipeline_are_stalls_and_do_count():
    core = NEWER | {"idleCycles": 400, "quiesceCycles": 9000}
    assert read_counters(dump(under("system.cpu", core))).metrics["ipc"] == 2


@pytest.mark.parametrize(
    ("accesses", "demanded", "fetched"),
    [
        ("demandAccesses::total", "demandMshrMisses::total", "overallMshrMisses::total"),
        ("demand_accesses::total", "demand_mshr_misses::total", "overall_mshr_misses::total"),
        ("demand_accesses", "demand_mshr_misses", "overall_mshr_misses"),
    ],
)
def test_prefetched_lines_are_misses_under_every_versions_names(accesses, demanded, fetched):
    caches = under("system.cpu.dcache", {accesses: 400, demanded: 2, fetched: 12})
    caches |= under("system.l2", {accesses: 12, demanded: 1, fetched: 3})
    metrics = read_counters(dump(under("system.cpu", NEWER) | caches)).metrics
    assert metrics == approx(METRICS | {"l1d_mpki": 12, "llc_mpki": 3})


RUBY = {
    "two levels": ("l1_cntrl0.L1Icache", "l1_cntrl0.L1Dcache", "l2_cntrl0.L2cache"),
    "hammer": ("l1_cntrl0.L1Icache", "l1_cntrl0.L1Dcache", "l1_cntrl0.L2cache"),
    "three levels": ("l0_cntrl0.Icache", "l0_cntrl0.Dcache", "l2_cntrl0.L2cache", "l1_cntrl0.cache"),
    "the library's": (
        "l1_controllers.Icache",
        "l1_controllers.Dcache",
        "l3_controllers.L2cache",
        "l2_controllers.cache",
    ),
    "CHI": ("cpu.l1i.cache", "cpu.l1d.cache", "hnf0.cntrl.cache", "cpu.l2.cache"),
    "AMD": ("cp_cntrl0.L1Icache", "cp_cntrl0.L1D0cache", "dir_cntrl0.L3CacheMemory", "cp_cntrl0.L2cache"),
}


@pytest.mark.parametrize("misses", ["m_demand_misses", "demand_misses"])
@pytest.mark.parametrize("protocol", RUBY)
def test_rubys_misses_are_read_from_the_first_and_the_last_level(protocol, misses):
    caches = {f"{path}.{misses}": count for path, count in zip(RUBY[protocol], (1, 10, 4, 7), strict=False)}
    metrics = read_counters(dump(under("system.cpu", NEWER) | under("system.ruby", caches))).metrics
    assert metrics == approx(METRICS | {"l1i_mpki": 1, "l1d_mpki": 10, "llc_mpki": 4})


@pytest.mark.parametrize(
    "prefetched",
    [
        {"l1_cntrl0.L1Dcache.m_prefetch_misses": 8},
        {"L1Cache_Controller.NP.PF_Load::total": 9, "L1Cache_Controller.PF_IS.Load::total": 1},
    ],
)
def test_lines_that_ruby_prefetched_are_misses_too(prefetched):
    caches = under("system.ruby", {"l1_cntrl0.L1Dcache.m_demand_misses": 2, **prefetched})
    assert read_counters(dump(under("system.cpu", NEWER) | caches)).metrics["l1d_mpki"] == 10


def test_dumps_must_be_chosen_between_and_one_cut_short_is_refused():
    first, second = (dump(under("system.cpu", NEWER | {"numCycles": cycles})) for cycles in (500, 250))
    text = first + second + first[:300]
    assert [read_counters(text, run).metrics["ipc"] for run in (1, 2)] == [2, 4]
    for run, cause in ((None, "holds 3 dumps"), (3, "cut short")):
        with pytest.raises(BadInput, match=cause):
            read_counters(text, run)
