"""Works out how many more trips of a loop must go as the last two did, so that they need not be walked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from calib.backends.cuda.prover.meaning import State, Value, by_thread

HALF = 1 << 31  # a value that stays within one such span neither wraps nor changes sign


class Step(NamedTuple):
    """One evaluation: the shape of its meaning, and its inputs followed by its outputs."""

    at: int
    shape: str
    values: Sequence[Value]


def strides(first: State, second: State, third: State) -> dict[str, int] | None:
    """What each trip adds to each place, if it added the same twice."""
    if not first.keys() == second.keys() == third.keys():
        return None
    found = {}
    for place, c in third.items():
        a, b = first[place], second[place]
        if not a == b == c:
            steps = {z - y if z - y == y - x and type(z) is int else None for x, y, z in by_thread([a, b, c])}
            if (stride := steps.pop()) is None or steps:
                return None
            found[place] = stride
    return found


def trips_alike(earlier: Sequence[Step], later: Sequence[Step]) -> int:
    """How many further trips take every branch the same way, given steady strides."""
    if [step.at for step in earlier] != [step.at for step in later]:
        return 0
    limits = (
        limit
        for old, new in zip(earlier, later, strict=True)
        if old.values != new.values
        for values in set(by_thread([*old.values, *new.values]))
        for limit in _limits(new.shape, values[: len(old.values)], values[len(old.values) :])
    )
    return min(limits, default=0)


def _limits(shape: str, earlier: Sequence[int], later: Sequence[int]) -> Iterator[int]:
    if shape == "other" or len(earlier) != len(later):
        yield 0
        return
    for old, new in zip(earlier, later, strict=True):
        if old != new:
            room = HALF - 1 - new % HALF if new > old else new % HALF
            yield room // abs(new - old) if old // HALF == new // HALF and type(new) is int else 0
    if shape == "comparison":
        gap = later[0] - later[1]
        change = gap - (earlier[0] - earlier[1])
        if change and gap * (gap - change) <= 0:
            yield 0
        elif gap * change < 0:
            yield (abs(gap) - 1) // abs(change)
