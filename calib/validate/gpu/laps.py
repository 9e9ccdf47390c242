"""Works out how many more trips of a loop must go as the last two did, so that they need not be walked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from calib.validate.gpu.meaning import State, Value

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
        if type(a) is int and type(b) is int and type(c) is int and c - b == b - a:
            found[place] = c - b
        elif not a == b == c:
            return None
    return {place: stride for place, stride in found.items() if stride}


def trips_alike(earlier: Sequence[Step], later: Sequence[Step]) -> int:
    """How many further trips take every branch the same way, given steady strides."""
    if [step.at for step in earlier] != [step.at for step in later]:
        return 0
    pairs = zip(earlier, later, strict=True)
    return min((limit for a, b in pairs if a.values != b.values for limit in _limits(a, b)), default=0)


def _limits(earlier: Step, later: Step) -> Iterator[int]:
    if later.shape == "other" or len(earlier.values) != len(later.values):
        yield 0
        return
    moves = []
    for old, new in zip(earlier.values, later.values, strict=True):
        if isinstance(old, tuple) or isinstance(new, tuple) or (isinstance(new, bool) and old != new):
            yield 0
            return
        moves.append((new, new - old))
        if old != new:
            room = HALF - 1 - new % HALF if new > old else new % HALF
            yield room // abs(new - old) if old // HALF == new // HALF else 0
    if later.shape == "comparison":
        (a, a_stride), (b, b_stride) = moves[:2]
        gap, change = a - b, a_stride - b_stride
        if change and gap * (gap - change) <= 0:
            yield 0
        elif gap * change < 0:
            yield (abs(gap) - 1) // abs(change)
