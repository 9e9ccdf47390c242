"""From raw samples to a value and its interval. Everything here is a pure function of the samples."""

import math
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

from calib.core.benchmark import Point, RunPlan
from calib.core.calibration import Curve
from calib.core.method import Concluding, Experiment, Finding, Inconclusive, Timing, Timings
from calib.core.samples import PointRun, Sample, Visit
from calib.validate.interval import CONFIDENCE, median_bounds
from calib.validate.neighbour import clock_held, has_light_neighbour, quiet_samples

RESAMPLES = 80
FEWEST_VISITS = 5
FEWEST_VISITS_IN_A_SWEEP = 3
FEWEST_SAMPLES = 2
PEAK_SLACK = 0.03
MOST_SHOWN = 100
MOST_TRIPS = 1 << 24  # the harness stops there, for a kernel that takes no time


@dataclass(frozen=True)
class Sorted:
    """The samples that count, by visit and point, and how many of the others fell to each cause.

    `doubling` has each point's time for 2N trips over its time for N.
    """

    kept: tuple[Mapping[Point, Sequence[Timing]], ...]
    doubling: Mapping[Point, float]
    taken: int
    disturbed: int
    outliers: int

    def fewest_visits(self, points: Sequence[Point]) -> int:
        return min(sum(point in visit for visit in self.kept) for point in points)


@dataclass(frozen=True)
class Estimate:
    """`agreement` is the share of resamplings that gave any value. With no finding, `problem` says why."""

    finding: Finding | None
    problem: Inconclusive | None = None
    interval: tuple[float, float] = (0, 0)
    agreement: float = 0
    samples: tuple[float, ...] = ()
    curve: Curve | None = None


def visits_needed(experiment: Experiment) -> int:
    """A long sweep seldom has a quiet core for every point, and its points vouch for each other."""
    return FEWEST_VISITS_IN_A_SWEEP if len(experiment.run.points) >= 10 else FEWEST_VISITS


def sort_samples(experiment: Experiment, visits: Sequence[Visit], quiet_rate: float) -> Sorted:
    kept: list[dict[Point, list[Timing]]] = []
    taken = disturbed = outliers = 0
    ratios: dict[Point, list[float]] = {}
    for visit in visits:
        by_point = {}
        for run in visit.points:
            quiet = _counting_samples(experiment.run, run, visit, quiet_rate)
            usual = _without_outliers(quiet)
            taken += len(run.samples)
            disturbed += len(run.samples) - len(quiet)
            outliers += len(quiet) - len(usual)
            if len(usual) >= FEWEST_SAMPLES and (run.found or not experiment.searches):
                by_point[run.point] = [_timing(sample, run, visit) for sample in usual]
                ratios.setdefault(run.point, []).extend(s.twice / max(1, s.once) for s in usual)
        kept.append(by_point)
    if experiment.peak:
        outliers += sum(_drop_slowed(kept, point) for point in experiment.run.points)
    doubling = {point: median(values) for point, values in ratios.items()}
    return Sorted(tuple(kept), doubling, taken, disturbed, outliers)


def estimate(experiment: Concluding, samples: Sorted, resolution: float) -> Estimate:
    """Samples of one visit share its memory and its moment, so the interval counts whole visits.

    `resolution` is the timer's step as a share of a timed run; no amount of sampling removes it.
    """
    visits = [{point: _typical(timings) for point, timings in visit.items()} for visit in samples.kept]
    overall = _pooled(visits)
    try:
        finding = _conclude(experiment, overall)
    except Inconclusive as problem:
        return Estimate(None, problem, curve=_curve(experiment, overall))

    draw, values = random.Random(0), []
    for _ in range(RESAMPLES):
        with suppress(Inconclusive):
            values.append(_conclude(experiment, overall | _pooled(draw.choices(visits, k=len(visits)))).value)
    values.sort()
    tail = int(len(values) * (1 - CONFIDENCE) / 2)
    bounds = [finding.value, *values[tail : len(values) - tail], *(finding.between or ())]
    is_step = finding.between or not experiment.spread_limit
    if not is_step:
        bounds += _reach(experiment, visits, overall, finding.value)
    margin = 0 if experiment.curve else abs(finding.value) * resolution
    interval = (min(bounds) - margin, max(bounds) + margin)
    shown = () if experiment.curve else _sample_values(experiment, samples)
    return Estimate(finding, None, interval, len(values) / RESAMPLES, shown, _curve(experiment, overall))


def _reach(
    experiment: Concluding, visits: Sequence[Timings], overall: dict[Point, Timing], value: float
) -> tuple[float, float]:
    """Moves each point's timing to the bounds on its median. The points' effects add in quadrature."""
    down, up = [], []
    for point, timings in _by_point(visits).items():
        moves = [0.0]
        for end in zip(*map(median_bounds, zip(*timings, strict=True)), strict=True):
            try:
                moves.append(_conclude(experiment, overall | {point: Timing(*end)}).value - value)
            except Inconclusive:
                share = abs(end[0] / overall[point].cycles - 1)
                moves += [share * value, -share * value]
        down.append(min(moves))
        up.append(max(moves))
    return value - math.hypot(*down), value + math.hypot(*up)


def _counting_samples(plan: RunPlan, run: PointRun, visit: Visit, quiet_rate: float) -> list[Sample]:
    # A visit that was pre-empted while it chose its trips takes too few, and then times only the timer.
    if run.samples and run.trips < MOST_TRIPS and median(s.twice for s in run.samples) < plan.span_ns / 8:
        return []
    if plan.shares_core:
        return [sample for sample in run.samples if clock_held(sample)]
    quiet = quiet_samples(run.samples, visit, quiet_rate, plan.samples)
    # A team records its worst member's probe, which is a little slow and unsteady by nature.
    return [] if not plan.team and has_light_neighbour(quiet, visit, quiet_rate) else quiet


def _drop_slowed(visits: list[dict[Point, list[Timing]]], point: Point) -> int:
    """A throttle can last a visit, unseen by the probe. The best may be a fluke, so the next is the mark."""
    cycles = {i: _typical(visit[point]).cycles for i, visit in enumerate(visits) if point in visit}
    mark = sorted(cycles.values())[:2]
    return sum(len(visits[i].pop(point)) for i, own in cycles.items() if own > (1 + PEAK_SLACK) * mark[-1])


def _without_outliers(samples: list[Sample]) -> list[Sample]:
    for length in ("once", "twice"):
        times = [getattr(sample, length) for sample in samples]
        if times:
            middle = median(times)
            reach = max(6 * median(abs(time - middle) for time in times), 0.03 * middle)
            samples = [
                sample for sample, time in zip(samples, times, strict=True) if abs(time - middle) <= reach
            ]
    return samples


def _timing(sample: Sample, run: PointRun, visit: Visit) -> Timing:
    """2N trips less N: the call, the timer and the loop's exit all cancel."""
    cycle_ns = ((sample.chain_before + sample.chain_after) / 2 - visit.timer_overhead_ns) / visit.chain_adds
    ns = (sample.twice - sample.once) / run.trips
    counted = sample.once_cycles and sample.twice_cycles
    cycles = (sample.twice_cycles - sample.once_cycles) / run.trips if counted else ns / cycle_ns
    return Timing(cycles, ns, 1000 / cycle_ns, run.found)


def _typical(timings: Sequence[Timing]) -> Timing:
    return Timing(*map(median, zip(*timings, strict=True)))


def _by_point(visits: Sequence[Timings]) -> dict[Point, list[Timing]]:
    by_point: dict[Point, list[Timing]] = {}
    for visit in visits:
        for point, timing in visit.items():
            by_point.setdefault(point, []).append(timing)
    return by_point


def _pooled(visits: Sequence[Timings]) -> dict[Point, Timing]:
    return {point: _typical(timings) for point, timings in _by_point(visits).items()}


def _is_usable(experiment: Concluding, timings: Timings) -> bool:
    return all(point in timings and timings[point].cycles > 0 for point in experiment.points)


def _conclude(experiment: Concluding, timings: Timings) -> Finding:
    if not _is_usable(experiment, timings):
        raise Inconclusive("some points have no usable samples")
    try:
        return experiment.conclude(timings)
    except ZeroDivisionError:  # a time in ns can be 0 where the cycles are not
        raise Inconclusive("twice the work took no more time") from None


def _curve(experiment: Concluding, timings: Timings) -> Curve | None:
    with suppress(Inconclusive, ZeroDivisionError):
        return experiment.curve(timings) if experiment.curve and _is_usable(experiment, timings) else None
    return None


def _sample_values(experiment: Concluding, samples: Sorted) -> tuple[float, ...]:
    """The value that each sample would give alone, thinned evenly when there are many."""
    values = []
    for visit in samples.kept:
        for row in zip(*visit.values(), strict=False):
            with suppress(Inconclusive):
                values.append(_conclude(experiment, dict(zip(visit, row, strict=True))).value)
    return tuple(values[:: 1 + len(values) // MOST_SHOWN])
