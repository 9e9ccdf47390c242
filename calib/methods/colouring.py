"""The L2 cache's size and ways, by searches that need neither contiguous memory nor a plain index."""

from calib.core.benchmark import Benchmark, RunPlan, ShortRun
from calib.core.signature import Argument, MethodSignature
from calib.methods.chase import LOADS, capacity_sweep, chasing
from calib.methods.method import Experiment, Finding, Inconclusive, Method, Request, Timings
from calib.methods.sweep import KIB, MIB, curve, grid

PAGE = 4 * KIB
POOL = 4096
PERCENTS = (50, 75, 100, 125, 150, 200)
TOLERANCE = 1 / 8
SHORT = ShortRun(span_cycles=0, trips=8, warm_trips=64, samples=1)


def _simplest_near(pages: float) -> int:
    """A cache is a few ways times a power of two, and a search may end a few pages off."""
    steps = (1 << power for power in range(POOL.bit_length(), -1, -1))
    candidates = (round(pages / step) * step for step in steps)
    return next((size for size in candidates if abs(size - pages) <= 0.04 * pages), round(pages))


def _search(template: str, request: Request) -> Benchmark:
    chased = request.variant == 1
    return chasing(template, request, f"{template}_chased" if chased else "", pool=POOL, chased=chased)


def _plan_size(request: Request) -> Experiment:
    l1_size = request.number("above")
    if request.variant == 2:
        return capacity_sweep(request, grid(2 * l1_size, 128 * l1_size, 8), "l2", TOLERANCE)

    def conclude(timings: Timings) -> Finding:
        half, most, over = (timings[l1_size, percent].cycles for percent in (50, 75, 150))
        pages = timings[l1_size, 100].found
        if most > 1.25 * half or over < 1.25 * most:
            raise Inconclusive(f"a chase does not slow down at the {pages:.0f} pages that the search took")
        sizes = (pages * PAGE, _simplest_near(pages) * PAGE)
        return Finding(
            sizes[1], (min(sizes), max(sizes)), notes=(f"{pages:.0f} pages of 4 KiB fit together",)
        )

    chased = request.variant == 1
    return Experiment(
        "packing with pages" + (", one load at a time" if chased else ""),
        _search("packing", request),
        RunPlan(tuple((l1_size, percent) for percent in PERCENTS), POOL * PAGE, short=SHORT),
        conclude,
        lambda timings: curve(
            "share of the pages taken",
            "%",
            "latency",
            "cycles",
            [(percent, timings[l1_size, percent].cycles / LOADS) for percent in PERCENTS],
        ),
        spread_limit=TOLERANCE,
        reported=("l2_size", TOLERANCE),
        searches=True,
    )


def _plan_ways(request: Request) -> Experiment:
    points = tuple((request.number("above"), request.number("size"), kind) for kind in range(3))
    # Without noise, a cache that keeps most of an overfull set still shows.
    slower = 1.15 if request.machine.simulator else 1.3

    def conclude(timings: Timings) -> Finding:
        fitting, one_more, hit = (timings[point] for point in points)
        if fitting.found % 1 or not fitting.cycles <= slower * hit.cycles <= one_more.cycles:
            raise Inconclusive(
                f"{fitting.found:g} pages of one colour do not fit, or one more does",
                "`assume l2_ways` from the vendor's guide",
            )
        return Finding(fitting.found)

    def seen(timings: Timings) -> list[tuple[float, float]]:
        return [(timings[point].found + point[2], timings[point].cycles / LOADS) for point in points[:2]]

    chased = request.variant == 1
    return Experiment(
        "the smallest set that evicts a page" + (", one load at a time" if chased else ""),
        _search("eviction", request),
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
