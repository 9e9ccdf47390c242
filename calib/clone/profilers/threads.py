"""Which of a trace's threads and processes ran together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from calib.clone.tracer.records import Interval
from calib.core.causes import MOST_THREADS

# Valgrind runs a process's threads in turns, so only one that misses many turns has paused.
PAUSE_INSTRUCTIONS = 30_000_000
WAITING = 8  # times a process's usual seconds for an instruction
IDLE = 0.1  # of the busiest thread's work for one, and of all the work for all of them


@dataclass(frozen=True, order=True)
class Stint:
    """One thread's work between two pauses."""

    start_s: float
    end_s: float
    instructions: float


Lane = list[Stint]


def lanes_of(processes: Sequence[Sequence[Interval]]) -> list[Lane]:
    """Stints that ran one after another share a lane. The busiest comes first, and idle ones are left out."""
    lanes: list[Lane] = []
    for stint in sorted(stint for intervals in processes for stint in _stints(intervals)):
        if (free := next((each for each in lanes if each[-1].end_s <= stint.start_s), None)) is None:
            lanes.append([stint])
        else:
            free.append(stint)
    lanes.sort(key=_work, reverse=True)
    allowed = IDLE * sum(map(_work, lanes))
    while lanes[1:] and (least := _work(lanes[-1])) < min(allowed, IDLE * _work(lanes[0])):
        allowed -= least
        lanes.pop()
    return lanes


def shares_of(lanes: Sequence[Lane]) -> tuple[float, ...]:
    work = [sum(map(_work, lanes[first::MOST_THREADS])) for first in range(min(len(lanes), MOST_THREADS))]
    return tuple(each / sum(work) for each in work) or (1.0,)


def _work(lane: Lane) -> float:
    return sum(each.instructions for each in lane)


def _stints(intervals: Sequence[Interval]) -> Iterator[Stint]:
    if not intervals:
        return
    usual = median((each.end_s - each.start_s) / each.instructions for each in intervals)
    for thread in {thread for each in intervals for thread, count in each.threads.items() if count}:
        row: list[Interval] = []
        missed = 0
        for each in intervals:
            count, busy_s = each.threads.get(thread, 0), usual * each.instructions
            waited = each.end_s - each.start_s > WAITING * busy_s
            missed = 0 if count else missed + each.instructions
            if row and (waited or missed > PAUSE_INSTRUCTIONS):
                yield _stint(row, thread)
                row = []
            if count and waited:  # as for a child, and nobody knows when it worked
                yield Stint(each.start_s, each.start_s, count)
            elif count:
                row.append(each)
        if row:
            yield _stint(row, thread)


def _stint(row: Sequence[Interval], thread: int) -> Stint:
    """It is taken to begin as late in its first interval as it can, and to end as early in its last."""
    first, last = row[0], row[-1]
    start, end = first.start_s, last.end_s
    if row[1:]:
        start += (first.end_s - start) * (1 - first.threads[thread] / first.instructions)
        end -= (end - last.start_s) * (1 - last.threads[thread] / last.instructions)
    slack = (end - start) / 100  # a parent goes on a little after it starts a child
    return Stint(start + slack, end - slack, sum(each.threads[thread] for each in row))
