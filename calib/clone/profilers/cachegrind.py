"""Counts a command under Cachegrind, with caches that Cachegrind can model."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

from calib.clone.profilers import callgrind, valgrind
from calib.clone.profilers.workload import Workload
from calib.core.errors import MissingTool
from calib.core.machine import Machine
from calib.core.profile import CACHES, Cache, Geometry, Reading
from calib.core.sweep import KIB, MIB
from calib.counters.cachegrind import events_in, reading_of

USUAL = Geometry(Cache(32 * KIB, 8, 64), Cache(32 * KIB, 8, 64), Cache(8 * MIB, 16, 64))
# One run tries a size of both first levels and a size of the last.
OTHER_SIZES = ((8, 256), (16, 512), (32, 1024), (64, 2048), (128, 4096), (256, 16384))
SAME_LENGTH, OTHER_LENGTH = 0.01, 0.2


@dataclass(frozen=True)
class Counted:
    """`again` counts the command with other caches. `written` is Cachegrind's run, whoever gave `reading`."""

    reading: Reading
    again: Callable[[Workload, Geometry], Reading]
    written: valgrind.Written


def has_cachegrind() -> bool:
    return shutil.which("valgrind") is not None


def require_cachegrind(why: str) -> None:
    if not has_cachegrind():
        raise MissingTool(f"there is no valgrind, {why}", "install it, as with `apt install valgrind`")


def geometry_of(machine: Machine) -> Geometry:
    """A cache that the system does not report is taken from USUAL."""
    facts, line = machine.facts, int(machine.facts.get("cache_line_size", 64))
    caches = []
    for level, name in zip(("l1i", "l1d", "l3" if "l3_size" in facts else "l2"), CACHES, strict=True):
        usual, size = getattr(USUAL, name), facts.get(f"{level}_size")
        ways = facts.get(f"{level}_ways", usual.ways)
        caches.append(usual if size is None else _modelled(int(size), int(ways), line))
    return Geometry(*caches)


def other_geometries(line: int) -> list[Geometry]:
    return [
        Geometry(first := Cache(small * KIB, 8, line), first, Cache(large * KIB, 16, line))
        for small, large in OTHER_SIZES
    ]


def count(workload: Workload, geometry: Geometry) -> Reading:
    """Right for a command that neither forks nor execs."""
    return reading_of(map(events_in, valgrind.run("cachegrind", workload, geometry).outputs), geometry)


def count_any(workload: Workload, geometry: Geometry) -> Counted:
    """Cachegrind is the quicker, and is kept where its forks and execs turn out to change nothing."""
    written = valgrind.run("cachegrind", workload, geometry)
    if written.images > 1:
        apart = callgrind.count(workload, geometry)
        if abs(_summed(written) / (apart.instructions or 1) - 1) > SAME_LENGTH:
            return Counted(apart, callgrind.count, written)
    return Counted(reading_of(map(events_in, written.outputs), geometry), count, written)


def is_paced(workload: Workload, counted: Counted) -> bool:
    """Whether it does more when it runs faster, as one does that works for a set time, or spins to wait."""
    faster = valgrind.run("cachegrind", workload, USUAL, ["--cache-sim=no"])
    return abs(_summed(faster) / _summed(counted.written) - 1) > OTHER_LENGTH


def _summed(written: valgrind.Written) -> int:
    return sum(events_in(text)["Ir"] for text in written.outputs)


def _modelled(size: int, ways: int, line: int) -> Cache:
    """The number of sets must be a power of two, so it is lowered, and the ways keep the size."""
    size = min(size, 1 << 30)  # it takes sizes as 32-bit numbers
    sets = 1 << max(1, size // (ways * line)).bit_length() - 1
    ways = max(1, round(size / (sets * line)))
    return Cache(sets * ways * line, ways, line)
