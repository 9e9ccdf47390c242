"""gem5's options with their origins, and gem5's ways of writing sizes, rates and times."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

Value = str | int | float | bool

_BYTES = {"TiB": 2**40, "GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "B": 1}
UNMEASURED = "default: nothing measured it"


@dataclass(frozen=True)
class Setting:
    """An option's value as gem5 takes it, and where it came from."""

    value: Value
    origin: str


@dataclass(frozen=True)
class System:
    """All that a script says. `settings` go by dotted names, such as `l2.mshrs` or `IntMult.opLat`."""

    target: str
    arch: str
    device: str
    settings: Mapping[str, Setting]
    warnings: tuple[str, ...]


def nearest_whole(value: float) -> int:
    """Halves go up, which `round` does only half of the time."""
    return math.floor(value + 0.5)


def size_text(size: int) -> str:
    """In the largest unit that divides it."""
    return next(f"{size // factor}{unit}" for unit, factor in _BYTES.items() if size % factor == 0)


def size_in_bytes(text: str) -> int:
    """Of a size that the schema has accepted. To gem5, MB is MiB."""
    digits, unit = re.findall(r"\d+|\D+", text)
    return int(digits) << 10 * "BKMGT".index(unit[0].upper())


def decimal_text(value: float, places: int) -> str:
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def bandwidth_text(gigabytes_per_second: float) -> str:
    """gem5 reads "GB/s" as 2^30 B/s, so a decimal rate is converted and spelled in binary."""
    binary = gigabytes_per_second * 1e9 / 2**30
    return f"{decimal_text(binary, 2)}GiB/s" if binary >= 1 else f"{decimal_text(binary * 1024, 2)}MiB/s"
