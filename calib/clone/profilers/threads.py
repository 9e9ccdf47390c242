"""Which of a trace's threads and processes ran together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from calib.clone.tracer.records import Interval, Process
from calib.core.causes import MOST_THREADS

# Valgrind runs a process's threads in turns, so only one that misses many turns has paused.
PAUSE_INSTRUCTIONS = 30_000_000
WAITING = 3  # times a process's usual seconds for an instruction
OVERLAP = 0.05
IDLE = 0.1  # of the busiest thread's work for one, and of all the work for all of them


@dataclass(frozen=True, order=True)
class Stint:
    """One thread's work between two pauses."""

    start_s: float
    end_s: float
    instructions: float

    def follows(self, other: "Stint") -> bool:
        """A parent goes on a little after it starts a child."""
        return other.end_s - self.start_s <= OVERLAP * min(
            self.end_s - self.start_s, other.end_s - other.start_s
        )


Lane = list[Stint]


def lanes_of(processes: Sequence[Process]) -> list[Lane]:
    """Stints that ran one after another share a lane. The busiest comes first, and idle ones are left out."""
    lanes: list[Lane] = []
    births: dict[int, list[float]] = defaultdict(list)
    for each in processes:
        births[each.parent] += [first.start_s for first in each.intervals[:1]]
    for stint in sorted(stint for each in processes for stint in _stints(each.intervals, births[each.pid])):
        if (free := next((each for each in lanes if stint.follows(each[-1])), None)) is None:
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


def _stints(intervals: Sequence[Interval], births: Sequence[float]) -> Iterator[Stint]:
    """`births` are its children's."""
    if not intervals:
        return
    usual = median((each.end_s - each.start_s) / each.instructions for each in intervals)
    waits = [
        each.end_s - each.start_s > WAITING * usual * each.instructions
        and any(each.start_s <= birth <= each.end_s for birth in births)
        for each in intervals
    ]
    for thread in {thread for each in intervals for thread, count in each.threads.items() if count}:
        row: list[Interval] = []
        missed = 0
        for each, waited in zip(intervals, waits, strict=True):
            count = each.threads.get(thread, 0)
            missed = 0 if count else missed + each.instructions
            if row and (waited or missed > PAUSE_INSTRUCTIONS):
                yield _stint(row, thread)
                row = []
            if count and waited:  # for a child, and nobody knows when it worked
                yield Stint(each.start_s, each.start_s, count)
            elif count:
                row.append(each)
        if row:
            yield _stint(row, thread)


def _stint(row: Sequence[Interval], thread: int) -> Stint:
    """Where it has less than its usual share of its first or last interval, it began late or ended early."""
    shares = [each.threads[thread] / each.instructions for each in row]
    usual, first, last = median(shares[1:-1] or [max(shares)]), row[0], row[-1]
    return Stint(
        first.start_s + (first.end_s - first.start_s) * max(0, 1 - shares[0] / usual),
        last.end_s - (last.end_s - last.start_s) * max(0, 1 - shares[-1] / usual),
        sum(each.threads[thread] for each in row),
    )
