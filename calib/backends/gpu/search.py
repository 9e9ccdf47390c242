"""Which points of a sweep a simulator runs: few, as each is slow and none is noisy."""

from collections.abc import Callable, Sequence

from calib.core.sweep import Series, last_under

RISEN = 1.3


def next_on_step(grid: Sequence[int], seen: Series, limit: Callable[[float, float], float]) -> list[int]:
    """The next x to run, if any, for a series that is level and then steps up.

    It doubles x until two points have risen, and then bisects at `limit(first y, last y)`.
    """
    if not seen:
        return [grid[0]]
    (_, first), (furthest, last) = seen[0], seen[-1]
    if sum(y > RISEN * first for _, y in seen) < 2 and furthest < grid[-1]:
        return [next((x for x in grid if x >= 2 * furthest), grid[-1])]
    under = last_under(seen, limit(first, last))
    between = [] if under is None else [x for x in grid if seen[under][0] < x < seen[under + 1][0]]
    return between[len(between) // 2 :][:1]
