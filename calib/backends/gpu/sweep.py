"""Experiments that read their value off a series of launches, and which of those a simulator runs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from calib.backends.gpu.launch import Launch
from calib.backends.gpu.method import GpuExperiment
from calib.core.benchmark import Point
from calib.core.kernel import Kernel
from calib.core.method import Finding, Timings
from calib.core.sweep import Series, curve, last_under

RISEN = 1.3
Limit = Callable[[float, float], float]  # where a step lies, from a series' first y and its last


def cycles(timings: Timings, *rest: int, ops: int = 1) -> Series:
    """For each of `ops`, by a point's first part, at the points whose other parts are `rest`."""
    return sorted((point[0], timing.cycles / ops) for point, timing in timings.items() if point[1:] == rest)


def sweep(
    variant: str,
    kernel: Kernel,
    launches: Mapping[Point, Launch],
    axes: tuple[str, str, str, str],
    series: Callable[[Timings], Series],
    read: Callable[[Series], Finding],
    **more: Any,
) -> GpuExperiment:
    """`axes` are the name and the unit of x, and then of y. `more` are further fields of the experiment."""
    return GpuExperiment(
        variant,
        kernel,
        launches,
        lambda timings: read(series(timings)),
        lambda timings: curve(*axes, series(timings)),
        **more,
    )


def step_search(points: Collection[Point], limit: Limit) -> Callable[[Timings], list[Point]]:
    """A simulator runs few points, as each is slow and none is noisy. Each series is searched apart."""
    return lambda timings: [
        (x, *rest)
        for rest in dict.fromkeys(point[1:] for point in points)
        for x in _next_on_step(
            [point[0] for point in points if point[1:] == rest], cycles(timings, *rest), limit
        )
    ]


def _next_on_step(grid: Sequence[int], seen: Series, limit: Limit) -> list[int]:
    """The next x to run, if any. It doubles x until two points have risen, and then bisects at the limit."""
    if not seen:
        return [grid[0]]
    (_, first), (furthest, last) = seen[0], seen[-1]
    if sum(y > RISEN * first for _, y in seen) < 2 and furthest < grid[-1]:
        return [next((x for x in grid if x >= 2 * furthest), grid[-1])]
    under = last_under(seen, limit(first, last))
    between = [] if under is None else [x for x in grid if seen[under][0] < x < seen[under + 1][0]]
    return between[len(between) // 2 :][:1]
