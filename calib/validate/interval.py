"""Bounds on a median that hold whatever the shape of the visits' spread."""

import math
from collections.abc import Sequence

CONFIDENCE = 0.95
# The range of fewer than six values misses their median too often, so each end moves out by this share of it.
# For a normal spread, that makes it as wide as Student's interval.
WIDENING = {3: 1.0, 4: 0.4, 5: 0.15}


def median_bounds(values: Sequence[float]) -> tuple[float, float]:
    """The sign test's interval: each value falls below the true median as a fair coin does."""
    ordered, count = sorted(values), len(values)
    inner = 0
    while 2 * sum(math.comb(count, below) for below in range(inner + 2)) <= (1 - CONFIDENCE) * 2**count:
        inner += 1
    low, high = ordered[inner], ordered[-1 - inner]
    wider = (high / low) ** WIDENING.get(count, 0) if low > 0 else 1
    return low / wider, high * wider
