"""Lays all of a trace's processes on one timeline, and cuts it where their behaviour changes."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from calib.clone.profilers.service import Served
from calib.clone.profilers.threads import lanes_of, shares_of
from calib.clone.tracer.phases import phase_of
from calib.clone.tracer.records import Interval, Process, Trace
from calib.core.causes import MOST_PHASES, Causes, Phase

Table = NDArray[np.float64]
STEPS = 64
# Of the run. A service's window opens with new connections, which are no phase of its load.
SHORTEST, SHORTEST_SERVED = 0.045, 0.2
FEWEST_INSTRUCTIONS = 1_000_000  # a briefer phase is mostly first touches
TURN_INSTRUCTIONS, MOST_TURNS = 1_000_000, 128
FACTOR = 1.8  # by which some figure differs between neighbouring phases
EXPLAINED = 0.5  # of the variation, by the phases: what alternates quickly is one phase
# For each thousand instructions. They are added to the rates, so that a change in a small one is none.
FLOORS = {"executed": (0, 100, 60, 60, 20), "missed": (2, 3, 2), "mispredicted": (2, 2)}


def causes_of(trace: Trace, cuts_s: Sequence[float] | None = None) -> Causes:
    """`cuts_s` are the times at which phases end, if they are not to be chosen."""
    shortest = SHORTEST_SERVED if isinstance(trace.used, Served) else SHORTEST
    cuts = (
        cuts_in(trace.processes, max(shortest, FEWEST_INSTRUCTIONS / trace.instructions))
        if cuts_s is None
        else cuts_s
    )
    phases = []
    for number in range(len(cuts) + 1):
        parts = [
            replace(
                process, intervals=tuple(each for each in process.intervals if _place(each, cuts) == number)
            )
            for process in trace.processes
        ]
        if intervals := [each for part in parts for each in part.intervals]:
            phases.append(_phase(intervals, shares_of(lanes_of(parts))))
    return Causes(tuple(phases), trace.sampled)


def _place(interval: Interval, cuts_s: Sequence[float]) -> int:
    return bisect_left(cuts_s, (interval.start_s + interval.end_s) / 2)


def _phase(intervals: Sequence[Interval], threads: tuple[float, ...]) -> Phase:
    phase, kinds = phase_of(intervals), []
    counted = np.sum([each.counts["shared"] for each in intervals], axis=0).reshape(2, 3).tolist()
    for misses, (sampled, read, written) in zip((phase.near, phase.far), counted, strict=True):
        # A line's earlier misses count once it turns out to be shared, which may be in the next phase.
        scale = bool(threads[1:]) / max(1, sampled, read + written)
        kinds.append(replace(misses, shared_read=read * scale, shared_written=written * scale))
    return replace(phase, near=kinds[0], far=kinds[1], threads=threads)


def cuts_in(processes: Sequence[Process], shortest: float = SHORTEST) -> list[float]:
    """The most phases that all differ from their neighbours."""
    edges, counts = _steps([each for process in processes for each in process.intervals])
    spans = [(each.start_s, each.end_s) for lane in lanes_of(processes) for each in lane]
    starts, ends = np.sort(np.array(spans), axis=0).T
    middles = (edges[1:] + edges[:-1]) / 2
    threads = np.maximum(1, np.searchsorted(starts, middles) - np.searchsorted(ends, middles))
    # Valgrind gives each thread a turn before the next is made, so they seem to start one by one.
    if TURN_INSTRUCTIONS * min(MOST_TURNS, threads.max() ** 2 / 2) > shortest * counts[:, 0].sum():
        threads[:] = 1
    floors = np.concatenate(list(FLOORS.values()))
    figures = np.log(np.column_stack([(1000 * counts / counts[:, :1] + floors)[:, 1:], threads]))
    steps = _Steps(counts[:, 0] / counts[:, 0].sum(), figures, shortest)
    for phases in range(MOST_PHASES, 1, -1):
        if bounds := steps.best(phases):
            return [float(edges[each]) for each in bounds[1:-1]]
    return []


def _steps(intervals: Sequence[Interval]) -> tuple[Table, Table]:
    """Times with about equal work between them, and the counts between them. An interval's spread evenly."""
    counts = np.array([np.concatenate([each.counts[name] for name in FLOORS]) for each in intervals])
    starts, ends = np.array([(each.start_s, each.end_s) for each in intervals]).T
    order = np.argsort(ends)
    done = np.cumsum(counts[order, 0])
    chosen = np.searchsorted(done, done[-1] * np.arange(1, STEPS + 1) / STEPS).clip(max=len(done) - 1)
    edges = np.array([starts.min() - 1e-6, *np.unique(ends[order][chosen])])
    passed = 1 - ((ends - edges[:, None]) / np.maximum(ends - starts, 1e-9)).clip(0, 1)
    return edges, np.diff(passed @ counts, axis=0)


class _Steps:
    """`figures` are logarithms, and `weights` add up to 1."""

    def __init__(self, weights: Table, figures: Table, shortest: float) -> None:
        self._last = len(weights)
        self._means: dict[tuple[int, int], Table] = {}
        self._variation: dict[tuple[int, int], float] = {}
        for start, end in combinations(range(self._last + 1), 2):
            part, within = weights[start:end], figures[start:end]
            if part.sum() >= shortest:
                mean = self._means[start, end] = part @ within / part.sum()
                self._variation[start, end] = float(part @ ((within - mean) ** 2).sum(axis=1))

    def best(self, phases: int) -> tuple[int, ...] | None:
        """The bounds that leave least variation within the phases. None if those are not worth having."""
        ways: dict[int, tuple[float, tuple[int, ...]]] = {0: (0, (0,))}
        for _ in range(phases):
            longer: dict[int, tuple[float, tuple[int, ...]]] = {}
            for (start, end), variation in self._variation.items():
                if start in ways:
                    way = (ways[start][0] + variation, (*ways[start][1], end))
                    longer[end] = min(way, longer.get(end, way))
            ways = longer
        if self._last not in ways:
            return None
        left, bounds = ways[self._last]
        means = [self._means[span] for span in pairwise(bounds)]
        for before, own, after, steps in zip(means, means[1:], means[2:], np.diff(bounds)[1:], strict=False):
            beyond = np.abs(own - own.clip(np.minimum(before, after), np.maximum(before, after)))
            if steps <= 2 and beyond.max() < np.log(FACTOR):  # it only straddles a change
                return None
        differ = all(np.abs(one - other).max() > np.log(FACTOR) for one, other in pairwise(means))
        return bounds if differ and left < (1 - EXPLAINED) * self._variation[0, self._last] else None
