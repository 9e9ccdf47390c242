"""A whole gem5 system's settings, and gem5's ways of writing sizes and rates."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from calib.simulators.settings import Setting, decimal_text


@dataclass(frozen=True)
class System:
    """All that a script says. `settings` go by dotted names, such as `l2.mshrs` or `IntMult.opLat`."""

    target: str
    arch: str
    device: str
    settings: Mapping[str, Setting]
    warnings: tuple[str, ...]


def size_in_bytes(text: str) -> int:
    """Of a size that the schema has accepted. To gem5, MB is MiB."""
    digits, unit = re.findall(r"\d+|\D+", text)
    return int(digits) << 10 * "BKMGT".index(unit[0].upper())


def bandwidth_text(gigabytes_per_second: float) -> str:
    """gem5 reads "GB/s" as 2^30 B/s, so a decimal rate is converted and spelled in binary."""
    binary = gigabytes_per_second * 1e9 / 2**30
    return f"{decimal_text(binary, 2)}GiB/s" if binary >= 1 else f"{decimal_text(binary * 1024, 2)}MiB/s"
