"""The L2 cache's size and ways, by searches that need neither contiguous memory nor a plain index."""

import math

from calib.backends.cpu.methods.chase import LOADS, capacity_sweep, chasing
from calib.core.benchmark import Benchmark, RunPlan, ShortRun
from calib.core.method import Experiment, Finding, Inconclusive, Method, Request, Timings
from calib.core.signature import Argument, MethodSignature
from calib.core.sweep import KIB, MIB, curve, grid, odd_factor, simplest

PAGE = 4 * KIB
POOL = 4096
PERCENTS = (50, 75, 100, 125, 150, 200)
SHORT = ShortRun(span_cycles=0, trips=8, warm_trips=64, samples=1)


def _whole_cache(pages: float, overfull: bool, request: Request) -> int:
    """A prefetcher takes room, and hides misses. So on hardware a search may end two ways short, or over."""
    if request.machine.simulator:
        return simplest(range(math.floor(0.98 * pages), math.ceil(1.04 * pages) + 1))
    least, most = (0.86, 1) if overfull else (0.98, 1.16)
    whole = simplest(range(math.floor(least * pages), math.ceil(most * pages) + 1))
    if odd_factor(whole) > 5:
        raise Inconclusive(f"the search took {pages:.0f} pages, and no cache is near that size")
    return whole


def _search(template: str, request: Request, chased: bool) -> Benchmark:
    return chasing(template, request, f"{template}_chased" if chased else "", pool=POOL, chased=chased)


def _plan_size(request: Request) -> Experiment:
    l1_size = request.number("above")
    if request.variant == 2:
        return capacity_sweep(request, grid(2 * l1_size, 128 * l1_size, 8), "l2")

    def conclude(timings: Timings) -> Finding:
        half, most, whole, over = (timings[l1_size, percent].cycles for percent in (50, 75, 100, 125))
        pages = timings[l1_size, 100].found
        if most > 1.25 * half or over < 1.3 * most:
            raise Inconclusive(f"a chase does not slow down at the {pages:.0f} pages that the search took")
        sizes = (pages * PAGE, _whole_cache(pages, whole > 1.35 * most, request) * PAGE)
        return Finding(
            sizes[1], (min(sizes), max(sizes)), notes=(f"{pages:.0f} pages of 4 KiB fit together",)
        )

    chased = request.variant == 1
    return Experiment(
        "packing with pages" + (", one load at a time" if chased else ""),
        _search("packing", request, chased),
        RunPlan(tuple((l1_size, percent) for percent in PERCENTS), POOL * PAGE, short=SHORT),
        conclude,
        lambda timings: curve(
            "share of the pages taken",
            "%",
            "latency",
            "cycles",
            [(percent, timings[l1_size, percent].cycles / LOADS) for percent in PERCENTS],
        ),
        spread_limit=1 / 8,
        reported=("l2_size", 0),
        searches=True,
    )


def _plan_ways(request: Request) -> Experiment:
    points = tuple((request.number("above"), request.number("size"), kind) for kind in range(3))
    slowest_fit = 1.15 if request.machine.simulator else 1.3

    def conclude(timings: Timings) -> Finding:
        fitting, one_more, hit = (timings[point] for point in points)
        ways, remedy = fitting.found, "`assume l2_ways` from the vendor's guide"
        # A cache may keep all of an overfull set but one line, so one more page is only a little slower.
        overflows = one_more.cycles >= 1.03 * max(fitting.cycles, hit.cycles)
        if ways % 1 or fitting.cycles > slowest_fit * hit.cycles or not overflows:
            raise Inconclusive(f"{ways:g} pages of one colour do not fit, or one more does", remedy)
        if odd_factor(round(ways)) != odd_factor(request.number("size")):
            raise Inconclusive(f"{ways:g} ways do not divide the cache into a power of two of sets", remedy)
        return Finding(ways)

    def seen(timings: Timings) -> list[tuple[float, float]]:
        return [(timings[point].found + point[2], timings[point].cycles / LOADS) for point in points[:2]]

    chased = request.variant == (1 if request.machine.simulator else 0)
    return Experiment(
        "the smallest set that evicts a page" + (", one load at a time" if chased else ""),
        _search("eviction", request, chased),
        RunPlan(points, POOL * PAGE, short=SHORT),
        conclude,
        lambda timings: curve("pages of one colour", "", "latency", "cycles", seen(timings)),
        spread_limit=0,
        reported=("l2_ways", 0),
        searches=True,
    )


def methods() -> tuple[Method, ...]:
    above = Argument("above", "quantity", "B", minimum=4 * KIB, maximum=MIB)
    size = Argument("size", "quantity", "B", minimum=64 * KIB, maximum=64 * MIB)
    return (
        Method(MethodSignature("l2_capacity", "cpu", "B", (above,)), _plan_size),
        Method(MethodSignature("l2_eviction", "cpu", "", (above, size)), _plan_ways, variants=2),
    )
