"""The units in which the caches fetch and keep data, from chases over data that is not there yet."""

from collections.abc import Mapping

from calib.backends.cuda.methods.chase import BEYOND_L2, LINE, LOADS, chase_claim, chase_kernel, ring_launch
from calib.backends.cuda.methods.render import render_kernel
from calib.backends.cuda.methods.traffic import cold_walk, ring_in_l1, written_walk
from calib.backends.gpu.launch import Launch
from calib.backends.gpu.method import GpuExperiment, GpuMethod, GpuRequest, Simulating
from calib.core.benchmark import Point
from calib.core.kernel import Kernel
from calib.core.method import Finding, Inconclusive, Timings
from calib.core.signature import Argument, MethodSignature
from calib.core.sweep import KIB, Series, curve

WIDTHS = (8, 16, 32, 64, 128)
PAST_ANY_L1 = 512 * KIB
COLD_TRIPS = 2


def _cold_walk(
    request: GpuRequest, name: str, written: bool, widths: tuple[int, ...]
) -> tuple[Kernel, dict[Point, Launch]]:
    walk = 2 * COLD_TRIPS * LOADS * (LINE if written else widths[-1])
    claim, summary = chase_claim(request, name, "L2")
    kernel = render_kernel("chase_cold", request.machine.arch, claim, summary, walk=walk, written=written)
    return kernel, {
        (width,): Launch(name, blocks_per_sm=1, memory=BEYOND_L2, trips=COLD_TRIPS, x=BEYOND_L2, y=width)
        for width in widths
    }


def _levels_off(
    kernel: Kernel, launches: Mapping[Point, Launch], label: str, simulating: Simulating
) -> GpuExperiment:
    """The first width at which latency has gone all the way from the narrowest one's to the widest one's."""

    def series(timings: Timings) -> Series:
        return [(point[0], timings[point].cycles / kernel.claim.ops) for point in launches]

    def conclude(timings: Timings) -> Finding:
        points = series(timings)
        first, last = points[0][1], points[-1][1]
        if max(first, last) < 1.3 * min(first, last):
            raise Inconclusive(f"latency does not change with the {label}")
        width = next(width for width, cycles in points if (cycles - first) / (last - first) > 0.75)
        if width == points[-1][0]:
            raise Inconclusive(f"latency is still changing at a {label} of {width} bytes")
        return Finding(width)

    return GpuExperiment(
        f"{len(launches)} values of the {label}",
        kernel,
        launches,
        conclude,
        lambda timings: curve(label, "B", "latency", "cycles", series(timings)),
        simulating=simulating,
    )


def _plan_sector(request: GpuRequest) -> GpuExperiment:
    """L1 fetches a sector for each miss. L2 may fetch more, but has a sector once all of it is written."""
    if request.word("level") == "L2":
        return _levels_off(
            *_cold_walk(request, "chase_written", True, WIDTHS), "written width", Simulating(written_walk)
        )
    kernel = chase_kernel(request, "L1")
    launches: dict[Point, Launch] = {
        (step,): ring_launch(kernel, PAST_ANY_L1, step, samples=1) for step in WIDTHS
    }
    return _levels_off(kernel, launches, "stride", Simulating(ring_in_l1))


def _plan_fetch(request: GpuRequest) -> GpuExperiment:
    return _levels_off(
        *_cold_walk(request, "chase_cold", False, (*WIDTHS, 2 * LINE)), "stride", Simulating(cold_walk)
    )


def methods() -> tuple[GpuMethod, ...]:
    level = Argument("level", "word", choices=("L1", "L2"))
    return (
        GpuMethod(MethodSignature("sector_size", "cuda", "B", (level,)), _plan_sector),
        GpuMethod(MethodSignature("fetch_size", "cuda", "B"), _plan_fetch),
    )
