"""The data TLBs' entries, and what a miss in each adds to a load, with small pages."""

from calib.backends.cpu.methods.chase import LOADS, chasing
from calib.core.benchmark import RunPlan
from calib.core.method import Experiment, Finding, Inconclusive, Method, Request, Timings
from calib.core.signature import Argument, MethodSignature
from calib.core.sweep import Series, curve, grid, last_under, level

PAGES = grid(8, 127, 8) + grid(128, 12288, 4)
LONGEST_RISE = 60  # cycles; past this, the page tables are missing the caches too


def _added_cycles(timings: Timings) -> Series:
    return [(pages, (timings[pages, 1].cycles - timings[pages, 0].cycles) / LOADS) for pages in PAGES]


def _level_after(points: Series, limit: float, name: str) -> tuple[int, float]:
    """The last point under `limit`, and the cost once nearly every load misses."""
    last = last_under(points, limit)
    cost = level(points, 2 * points[last][0], 3.5 * points[last][0]) if last is not None else None
    if last is None or cost is None or cost < 1.25 * limit:
        raise Inconclusive(f"no step shows the {name} TLB in up to {PAGES[-1]:,} pages")
    return last, cost


def _plan(request: Request) -> Experiment:
    request.refuse_in_simulator("a TLB miss takes no time when system calls are emulated")
    second, wanted = request.word("level") == "l2", request.word("find")

    def conclude(timings: Timings) -> Finding:
        points = _added_cycles(timings)
        last, cost = _level_after(points, 1.0, "first")
        onset, end = last, last + 1
        if second:
            # Its index is hashed and page walks share it, so its step is soft. The interval spans the step.
            rise = min(max((level(points, PAGES[-1] / 3, PAGES[-1]) or 0) - cost, 10), LONGEST_RISE)
            onset, end = (
                last_under(points, cost + 0.1 * rise) or 0,
                (last_under(points, cost + 0.8 * rise) or -2) + 1,
            )
            last, cost = _level_after(points, cost + 0.4 * rise, "second")
        if wanted == "miss_penalty":
            return Finding(cost)
        return Finding(points[last][0], between=(points[onset][0], points[end][0]))

    page_bytes = int(request.machine.facts.get("page_size", 4096))
    points = tuple((pages, spread) for pages in PAGES for spread in (0, 1))
    return Experiment(
        f"up to {PAGES[-1]:,} pages",
        chasing("tlb", request, most_pages=PAGES[-1]),
        RunPlan(points, PAGES[-1] * page_bytes, visits=7, samples=3),
        conclude,
        lambda timings: curve("pages", "", "added latency", "cycles", _added_cycles(timings)),
        spread_limit=0.10 if not second else 0.25 if wanted == "miss_penalty" else 0.6,
    )


def methods() -> tuple[Method, ...]:
    units = {"entries": "", "miss_penalty": "cycles"}
    arguments = (
        Argument("level", "word", choices=("l1", "l2")),
        Argument("find", "word", choices=tuple(units)),
    )
    return (
        Method(MethodSignature("tlb", "cpu", "", arguments, unit_by="find", units=units), _plan, variants=2),
    )
