"""Counts a command under Cachegrind, with caches that Cachegrind can model."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.core.errors import CalibError, MissingTool
from calib.core.machine import Machine
from calib.core.profile import CACHES, Cache, Geometry, Reading
from calib.counters.cachegrind import events_in, reading_of
from calib.runners.workload import Workload

KIB, MIB = 1 << 10, 1 << 20
USUAL = Geometry(Cache(32 * KIB, 8, 64), Cache(32 * KIB, 8, 64), Cache(8 * MIB, 16, 64))
# One run tries a size of both first levels and a size of the last.
OTHER_SIZES = ((8, 256), (16, 512), (32, 1024), (64, 2048), (128, 4096), (256, 16384))


def has_cachegrind() -> bool:
    return shutil.which("valgrind") is not None


def require_cachegrind(why: str) -> None:
    if not has_cachegrind():
        raise MissingTool(f"there is no valgrind, {why}", "install it, as with `apt install valgrind`")


def geometry_of(machine: Machine) -> Geometry:
    """A cache that the system does not report is taken from USUAL."""
    facts, line = machine.facts, int(machine.facts.get("cache_line_size", 64))
    levels = ("l1i", "l1d", "l3" if "l3_size" in facts else "l2")
    return Geometry(
        *(
            _modelled(int(facts[f"{level}_size"]), int(facts.get(f"{level}_ways", usual.ways)), line)
            if f"{level}_size" in facts
            else usual
            for level, usual in zip(levels, (getattr(USUAL, name) for name in CACHES), strict=True)
        )
    )


def other_geometries(line: int) -> list[Geometry]:
    return [
        Geometry(first := Cache(small * KIB, 8, line), first, Cache(large * KIB, 16, line))
        for small, large in OTHER_SIZES
    ]


def count(workload: Workload, geometry: Geometry) -> Reading:
    """Of all of its processes."""
    caches = zip(("I1", "D1", "LL"), (getattr(geometry, name) for name in CACHES), strict=True)
    with TemporaryDirectory(prefix="calib-") as scratch:
        folder = scratch.replace("%", "%%")
        under = [
            *("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes", "--vgdb=no"),
            *(
                "--trace-children=yes",
                f"--cachegrind-out-file={folder}/%p.out",
                f"--log-file={folder}/%p.log",
            ),
            *(f"--{name}={cache.size},{cache.ways},{cache.line}" for name, cache in caches),
            "--",
        ]
        try:
            workload.run(under)
        except CalibError as error:
            logs = "".join(path.read_text(errors="replace") for path in Path(scratch).glob("*.log"))
            if "nrecognised instruction" in logs:
                cause = "Valgrind does not know one of the command's instructions"
                raise CalibError(cause, "build it without AVX-512 or SVE") from error
            raise
        return reading_of(
            (events_in(path.read_text(errors="replace")) for path in Path(scratch).glob("*.out")), geometry
        )


def _modelled(size: int, ways: int, line: int) -> Cache:
    """The number of sets must be a power of two, so it is lowered, and the ways keep the size."""
    size = min(size, 1 << 30)  # it takes sizes as 32-bit numbers
    sets = 1 << max(1, size // (ways * line)).bit_length() - 1
    ways = max(1, round(size / (sets * line)))
    return Cache(sets * ways * line, ways, line)
