"""A simulator's option with its origin, and how numbers and comments are written for one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from calib.core.protocols.simulator import Value

_BYTES = {"TiB": 2**40, "GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "B": 1}
UNMEASURED = "default: nothing measured it"
RAW = "what-if: a raw option"


@dataclass(frozen=True)
class Setting:
    """An option's value as the simulator takes it, and where it came from."""

    value: Value
    origin: str


def values_of(settings: Mapping[str, Setting]) -> dict[str, Value]:
    return {name: setting.value for name, setting in settings.items()}


def texts_of(settings: Mapping[str, Setting]) -> dict[str, str]:
    return {name: str(setting.value) for name, setting in settings.items()}


def inert(text: str) -> str:
    """Printable ASCII on one line: nothing in it can end a comment, whatever the simulator's locale."""
    return text.encode("unicode_escape").decode("ascii")


def nearest_whole(value: float) -> int:
    """Halves go up, which `round` does only half of the time."""
    return math.floor(value + 0.5)


def size_text(size: int) -> str:
    """In the largest unit that divides it."""
    return next(f"{size // factor}{unit}" for unit, factor in _BYTES.items() if size % factor == 0)


def decimal_text(value: float, places: int) -> str:
    return f"{value:.{places}f}".rstrip("0").rstrip(".")
