"""A simulator's option with its origin, and how numbers are rounded and written for one."""

import math
from dataclasses import dataclass

Value = str | int | float | bool

_BYTES = {"TiB": 2**40, "GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "B": 1}
UNMEASURED = "default: nothing measured it"
RAW = "what-if: a raw option"


@dataclass(frozen=True)
class Setting:
    """An option's value as the simulator takes it, and where it came from."""

    value: Value
    origin: str


def nearest_whole(value: float) -> int:
    """Halves go up, which `round` does only half of the time."""
    return math.floor(value + 0.5)


def size_text(size: int) -> str:
    """In the largest unit that divides it."""
    return next(f"{size // factor}{unit}" for unit, factor in _BYTES.items() if size % factor == 0)


def decimal_text(value: float, places: int) -> str:
    return f"{value:.{places}f}".rstrip("0").rstrip(".")
