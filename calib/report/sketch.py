"""Places a try's samples or curve in a unit square, for the small drawing beside it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from calib.core.calibration import Attempt
from calib.report.wording import amount

WIDE_SPAN = 50  # an axis whose ends are this many times apart is logarithmic
LEAST_SPAN = 0.02  # of the values' size, so that a steady run looks steady


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    logarithmic: bool = False

    def place(self, value: float) -> float:
        """From 0 at `low` to 1 at `high`."""
        low, high, at = map(math.log if self.logarithmic else float, (self.low, self.high, value))
        return (at - low) / (high - low) if high > low else 0.5


@dataclass(frozen=True)
class Sketch:
    """A curve's points are `joined`. Samples have their value as `level`, and its interval as `band`."""

    caption: str
    points: tuple[tuple[float, float], ...]
    x_ends: tuple[str, str]
    y_ends: tuple[str, str]
    joined: bool = False
    level: float | None = None
    band: tuple[float, float] | None = None


def sketch(attempt: Attempt, unit: str) -> Sketch | None:
    if (curve := attempt.curve) and curve.points:
        across, up = _spanning([x for x, _ in curve.points]), _spanning([y for _, y in curve.points])
        axes = ((curve.y_label, up), (curve.x_label, across))
        return Sketch(
            " against ".join(label + (" (log scale)" if scale.logarithmic else "") for label, scale in axes),
            tuple((across.place(x), up.place(y)) for x, y in curve.points),
            _ends(across, curve.x_unit),
            _ends(up, curve.y_unit),
            joined=True,
        )
    if not attempt.samples:
        return None
    observed = () if attempt.observed is None else (attempt.observed,)
    across, up = (
        Scale(0, len(attempt.samples) - 1),
        _around([*attempt.samples, *observed, *(attempt.interval or ())]),
    )
    return Sketch(
        "kept samples in order, with the value and its interval" if observed else "kept samples in order",
        tuple((across.place(at), up.place(value)) for at, value in enumerate(attempt.samples)),
        ("1", str(len(attempt.samples))),
        _ends(up, unit),
        level=up.place(observed[0]) if observed else None,
        band=(up.place(attempt.interval[0]), up.place(attempt.interval[1])) if attempt.interval else None,
    )


def _spanning(values: Sequence[float]) -> Scale:
    low, high = min(values), max(values)
    return Scale(low, high, 0 < low * WIDE_SPAN <= high)


def _around(values: Sequence[float]) -> Scale:
    low, high = min(values), max(values)
    margin = max(0, LEAST_SPAN * max(abs(low), abs(high)) - (high - low)) / 2
    return Scale(low - margin, high + margin)


def _ends(scale: Scale, unit: str) -> tuple[str, str]:
    return amount(scale.low, unit), amount(scale.high, unit)
