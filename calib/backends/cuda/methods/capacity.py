"""Sizes and line sizes of the caches, from where a chase's latency steps up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from calib.backends.cuda.methods.chase import (
    CONSTANT_FOOTPRINTS,
    LINE,
    TRAFFIC,
    chase_kernel,
    constant_launch,
    ring_launch,
)
from calib.backends.gpu.launch import Launch
from calib.backends.gpu.method import GpuExperiment, GpuMethod, GpuRequest, Simulating
from calib.backends.gpu.search import RISEN, next_on_step
from calib.core.benchmark import Point
from calib.core.kernel import Kernel
from calib.core.method import Finding, Inconclusive, Timings, Unsupported
from calib.core.signature import Argument, MethodSignature
from calib.core.sweep import KIB, MIB, Series, curve, grid, last_under

L1_FOOTPRINTS = range(2 * KIB, 322 * KIB, 2 * KIB)
L2_FOOTPRINTS = grid(MIB, 512 * MIB, 16)
# Shares of the way from a hit's latency to a miss's. A divided L2's far part lies between them.
# L1's hash overfills some sets early: on an H200, misses begin 30 KiB short of the capacity.
FIRST_MISSES, MANY_MISSES, HALF_MISSES, MOSTLY_MISSES = 0.1, 0.3, 0.5, 0.6
COPIES = "less than the reported size, as where a divided L2 keeps some lines in both partitions"


def _series(kernel: Kernel, timings: Timings, *rest: int) -> Series:
    return sorted(
        (at[0], timing.cycles / kernel.claim.ops) for at, timing in timings.items() if at[1:] == rest
    )


def _step(points: Series, share: float) -> tuple[float, float]:
    """The footprints around where latency has gone `share` of the way from its first to its last."""
    hit, miss = points[0][1], points[-1][1]
    last = last_under(points, hit + share * (miss - hit)) if miss > RISEN * hit else None
    if last is None:
        raise Inconclusive(f"latency shows no step between {points[0][0]:,} and {points[-1][0]:,} bytes")
    return points[last][0], points[last + 1][0]


def _sweep(
    kernel: Kernel,
    launches: Mapping[Point, Launch],
    conclude: Callable[[Timings], Finding],
    share: float,
    *shown: int,
) -> GpuExperiment:
    """A simulator seeks where latency has gone `share` of the way, at each value of a point's other parts."""

    def search(timings: Timings) -> list[Point]:
        return [
            (size, *rest)
            for rest in dict.fromkeys(point[1:] for point in launches)
            for size in next_on_step(
                [point[0] for point in launches if point[1:] == rest],
                _series(kernel, timings, *rest),
                lambda hit, miss: hit + share * (miss - hit),
            )
        ]

    return GpuExperiment(
        f"a sweep of {len(launches)} points",
        kernel,
        launches,
        conclude,
        lambda timings: curve("footprint", "B", "latency", "cycles", _series(kernel, timings, *shown)),
        spread_limit=0.1,
        simulating=Simulating(TRAFFIC.get(kernel.claim.level), search=search),
    )


def _plan_capacity(request: GpuRequest) -> GpuExperiment:
    level = request.word("level")
    kernel = chase_kernel(request, level)
    launches: dict[Point, Launch]
    if level == "constant" and request.machine.simulator:
        raise Unsupported("a trace holds no addresses in constant memory")
    if level == "constant":
        launches = {(size,): constant_launch(kernel, size) for size in CONSTANT_FOOTPRINTS}
    else:
        sizes = L1_FOOTPRINTS if level == "L1" else L2_FOOTPRINTS
        launches = {(size,): ring_launch(kernel, size, samples=1) for size in sizes}
    whole_l2 = level == "L2" and request.word("find") != "near"
    share = MOSTLY_MISSES if whole_l2 else MANY_MISSES if level == "L1" else FIRST_MISSES

    def conclude(timings: Timings) -> Finding:
        between = _step(_series(kernel, timings), share)
        short = whole_l2 and between[1] < 0.9 * request.machine.facts.get("l2_size", 0)
        return Finding(between[0], between, notes=(COPIES,) * short)

    return replace(
        _sweep(kernel, launches, conclude, share), reported=("l2_size", 0.25) if whole_l2 else None
    )


def _plan_line(request: GpuRequest) -> GpuExperiment:
    """With a link in every other line, twice the footprint fits. Closer links make no difference."""
    level = request.word("level")
    kernel = chase_kernel(request, level)
    strides = (64, 128, 256, 512)
    sizes: Sequence[int] = grid(16 * KIB, 2 * MIB, 4) if level == "L1" else grid(MIB, 1024 * MIB, 4)
    launches: dict[Point, Launch] = {
        (size, stride): ring_launch(kernel, size, stride, samples=1) for stride in strides for size in sizes
    }

    def conclude(timings: Timings) -> Finding:
        fits = {stride: _step(_series(kernel, timings, stride), HALF_MISSES)[0] for stride in strides}
        for line in strides[1:-1]:
            if fits[line] < 1.3 * fits[line // 2] and fits[2 * line] > 1.5 * fits[line]:
                return Finding(
                    line,
                    notes=(f"{fits[line]:,} bytes fit at this stride, and {fits[2 * line]:,} at twice it",),
                )
        raise Inconclusive(
            "no stride lets twice the footprint fit: "
            + ", ".join(f"{size:,} at {stride}" for stride, size in fits.items())
        )

    return _sweep(kernel, launches, conclude, HALF_MISSES, LINE)


def methods() -> tuple[GpuMethod, ...]:
    level = Argument("level", "word", choices=("constant", "L1", "L2"))
    find = Argument("find", "word", choices=("whole", "near"), required=False)
    return (
        GpuMethod(MethodSignature("capacity", "cuda", "B", (level, find)), _plan_capacity),
        GpuMethod(
            MethodSignature("line_size", "cuda", "B", (replace(level, choices=("L1", "L2")),)), _plan_line
        ),
    )
