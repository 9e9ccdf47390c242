"""The caches that a workload is counted with, which are such as Cachegrind can model."""

from calib.core.machine import Machine
from calib.core.profile import CACHES, Cache, Geometry
from calib.core.sweep import KIB, MIB

USUAL = Geometry(Cache(32 * KIB, 8, 64), Cache(32 * KIB, 8, 64), Cache(8 * MIB, 16, 64))
# KiB of both first levels, their ways, and KiB of the last.
OTHER_SIZES = (
    *((8, 8, 256), (12, 12, 256), (16, 8, 512), (24, 12, 512), (32, 8, 1024), (48, 12, 1024)),
    *((64, 8, 2048), (96, 12, 4096), (128, 8, 4096), (192, 12, 8192), (256, 8, 16384)),
)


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
        Geometry(first := Cache(small * KIB, ways, line), first, Cache(large * KIB, 16, line))
        for small, ways, large in OTHER_SIZES
    ]


def _modelled(size: int, ways: int, line: int) -> Cache:
    """The number of sets must be a power of two, so it is lowered, and the ways keep the size."""
    size = min(size, 1 << 30)  # it takes sizes as 32-bit numbers
    sets = 1 << max(1, size // (ways * line)).bit_length() - 1
    ways = max(1, round(size / (sets * line)))
    return Cache(sets * ways * line, ways, line)
