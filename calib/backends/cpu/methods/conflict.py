"""A cache's ways, size and line, from how many lines at a fixed stride it can hold."""

from dataclasses import replace
from itertools import pairwise

from calib.backends.cpu.methods.chase import LOADS, chasing
from calib.core.benchmark import SHORT_SWEEP, RunPlan
from calib.core.method import Experiment, Finding, Inconclusive, Method, Request, Timings
from calib.core.signature import Argument, MethodSignature
from calib.core.sweep import KIB, MIB, Series, curve, grid, last_under

STRIDES = grid(1 * KIB, 64 * KIB, 1)
LINE_COUNTS = range(1, 27)
SHIFTS = grid(8, 512, 1)
SLOWER = 1.25  # than a hit: some of the loads miss
LEVEL = 0.03
# If the harness has a line in the set, a run starts with misses. A simulated run must outlast them.
SHORT_L1 = replace(SHORT_SWEEP, trips=6)


def _series(timings: Timings, stride: int, counts: range) -> Series:
    return [(lines, timings[stride, lines].cycles / LOADS) for lines in counts]


def _l1_geometry(timings: Timings) -> tuple[int, int]:
    """The ways, and the bytes in one way: the stride from which the lines that fit stop halving."""
    hit = min(timings[stride, 2].cycles for stride in STRIDES) / LOADS
    fits = []
    for stride in STRIDES:
        misses = [lines for lines in LINE_COUNTS if timings[stride, lines].cycles / LOADS > SLOWER * hit]
        # Three in a row, so that a stray slow point is not taken for the step.
        steps = [
            lines
            for lines in misses
            if all(n in misses or n not in LINE_COUNTS for n in (lines + 1, lines + 2))
        ]
        fits.append(steps[0] - 1 if steps else LINE_COUNTS[-1])
    for half, ways, double, stride in zip(fits, fits[1:], fits[2:], STRIDES[1:], strict=False):
        if 0 < ways == double < LINE_COUNTS[-1] and half >= min(1.5 * ways, LINE_COUNTS[-1]):
            return ways, stride
    raise Inconclusive(
        f"no stride makes lines share a set: {fits} lines fit at strides from {STRIDES[0]} bytes up",
        "`assume` the size and ways from the vendor's guide",
    )


def _plan_l1(request: Request) -> Experiment:
    wanted = request.word("find")

    def conclude(timings: Timings) -> Finding:
        ways, way_bytes = _l1_geometry(timings)
        note = f"{ways} lines fit at a stride of {way_bytes:,} bytes or more, and {ways + 1} do not"
        return Finding(ways if wanted == "ways" else ways * way_bytes, notes=(note,))

    points = tuple((stride, lines) for stride in STRIDES for lines in LINE_COUNTS)
    return Experiment(
        f"{len(STRIDES)} strides, up to {LINE_COUNTS[-1]} lines",
        chasing("conflict", request),
        RunPlan(points, STRIDES[-1] * LINE_COUNTS[-1], samples=3, short=SHORT_L1),
        conclude,
        lambda timings: curve(
            "lines in one set",
            "",
            "latency",
            "cycles",
            _series(timings, _l1_geometry(timings)[1], LINE_COUNTS),
        ),
        spread_limit=0,
        reported=(f"l1d_{wanted}", 0),
    )


def _plan_line(request: Request) -> Experiment:
    """Prefetchers cannot blur this, as they do a scan: no line is fetched while all of them fit."""
    ways = request.number("l1_ways")
    stride, lines = 1 << (request.number("l1_size") // ways - 1).bit_length(), ways + (ways + 1) // 2

    def series(timings: Timings) -> Series:
        return [(shift, timings[stride, lines, shift].cycles / LOADS) for shift in SHIFTS]

    def conclude(timings: Timings) -> Finding:
        points = series(timings)
        fitting = [shift for shift, cycles in points if cycles < SLOWER * points[-1][1]]
        if fitting[0] == SHIFTS[0] or fitting != SHIFTS[-len(fitting) :]:
            raise Inconclusive(
                "no shift moves the lines cleanly to a second set", "check l1d_size and l1d_ways"
            )
        return Finding(fitting[0])

    return Experiment(
        f"{lines} lines, {stride:,} bytes apart",
        chasing("conflict", request),
        RunPlan(tuple((stride, lines, shift) for shift in SHIFTS), stride * lines + SHIFTS[-1]),
        conclude,
        lambda timings: curve("shift", "B", "latency", "cycles", series(timings)),
        spread_limit=0,
        reported=("cache_line_size", 0),
    )


def _plan_l3_ways(request: Request) -> Experiment:
    stride, counts, l2_latency = 2 * MIB, range(1, 49), request.number("l2_latency")

    def conclude(timings: Timings) -> Finding:
        points = _series(timings, stride, counts)
        cycles = [each for _, each in points]
        # Replacement may keep most of an overfull set, so a hit in the L3 is where the slope first levels.
        levels = (a for a, b in pairwise(cycles) if a > 1.5 * l2_latency and abs(b / a - 1) < LEVEL)
        hit = next(levels, cycles[-1])
        last = last_under(points, SLOWER * hit)
        if last is None or cycles[-1] < 2 * hit:
            raise Inconclusive(
                "lines 2 MiB apart never fill a set of the L3 alone: it hashes its index, "
                "the pages are scattered, or the L1 or the L2 has as many ways",
                "`assume l3_ways` from the vendor's guide",
            )
        return Finding(points[last][0])

    return Experiment(
        f"up to {counts[-1]} lines, 2 MiB apart",
        chasing("conflict", request),
        RunPlan(
            tuple((stride, lines) for lines in counts),
            stride * counts[-1],
            visits=6,
            samples=3,
            short=SHORT_SWEEP,
        ),
        conclude,
        lambda timings: curve("lines in one set", "", "latency", "cycles", _series(timings, stride, counts)),
        spread_limit=0,
        reported=("l3_ways", 0),
    )


def methods() -> tuple[Method, ...]:
    find = Argument("find", "word", choices=("size", "ways"))
    geometry = (
        Argument("l1_size", "quantity", "B", minimum=4 * KIB, maximum=MIB),
        Argument("l1_ways", "quantity", minimum=1, maximum=64, whole=True),
    )
    l2_latency = Argument("l2_latency", "quantity", "cycles", minimum=1, maximum=1000)
    l1 = MethodSignature("l1d_geometry", "cpu", "", (find,), unit_by="find", units={"size": "B", "ways": ""})
    return (
        Method(l1, _plan_l1),
        Method(MethodSignature("line_size", "cpu", "B", geometry), _plan_line),
        Method(MethodSignature("l3_conflict", "cpu", "", (l2_latency,)), _plan_l3_ways, variants=1),
    )
