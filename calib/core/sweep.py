"""Grids to sweep, and steps in what a sweep saw."""

from collections.abc import Iterable, Sequence
from statistics import median

from calib.core.calibration import Curve

KIB = 1024
MIB = 1024 * KIB

Series = Sequence[tuple[float, float]]


def grid(lowest: int, highest: int, per_octave: int) -> list[int]:
    """Round sizes: each power of two, and `per_octave` equal steps from it to the next."""
    sizes = {(per_octave + step << power) // per_octave for power in range(48) for step in range(per_octave)}
    return sorted(size for size in sizes if lowest <= size <= highest)


def simplest(sizes: Iterable[int]) -> int:
    """A cache is a few ways times a power of two, so the likeliest size has the least odd factor."""
    return min(sizes, key=odd_factor)


def odd_factor(number: int) -> int:
    return number // (number & -number)


def level(series: Series, lowest: float, highest: float) -> float | None:
    """The typical y over a stretch of x."""
    inside = [y for x, y in series if lowest <= x <= highest]
    return median(inside) if inside else None


def last_under(series: Series, limit: float) -> int | None:
    """The index of the point after which the series stays over `limit`, if it gets there."""
    under = [i for i, (_, y) in enumerate(series) if y <= limit]
    return under[-1] if under and under[-1] + 1 < len(series) else None


def curve(x: str, x_unit: str, y: str, y_unit: str, points: Iterable[tuple[float, float]]) -> Curve:
    return Curve(x, x_unit, y, y_unit, tuple((at, float(f"{value:.4g}")) for at, value in points))
