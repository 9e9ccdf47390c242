"""Judges that owe nothing to calib's tracer: Cachegrind on a fixed list of designs, and a stopwatch."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import reduce
from operator import and_
from pathlib import Path
from typing import Any

from benchmarks.clone_programs import ENVIRONMENT, Program
from benchmarks.clone_servers import served
from calib.core.profile import Cache, Geometry

KIB, MIB = 1 << 10, 1 << 20
MISSES = {
    "l1i": ("I1mr",),
    "l1d": ("D1mr", "D1mw"),
    "llc": ("ILmr", "DLmr", "DLmw"),
    "branch": ("Bcm", "Bim"),
}
BEYOND = "beyond"


def _both(size: int, ways: int, line: int, last: Cache) -> Geometry:
    return Geometry(Cache(size, ways, line), Cache(size, ways, line), last)


# These were fixed before any clone was made from causes. A name is its kind and then what is its own.
# A profile's histograms do not hold the designs of the kind BEYOND.
DESIGNS = {
    "sizes small": _both(16 * KIB, 8, 64, Cache(512 * KIB, 8, 64)),
    "sizes large": _both(128 * KIB, 8, 64, Cache(4 * MIB, 16, 64)),
    "ways 2": _both(32 * KIB, 2, 64, Cache(MIB, 2, 64)),
    "ways 4": _both(32 * KIB, 4, 64, Cache(256 * KIB, 4, 64)),
    "ways 12": _both(48 * KIB, 12, 64, Cache(12 * MIB, 12, 64)),
    "ways 16": _both(32 * KIB, 16, 64, Cache(2 * MIB, 16, 64)),
    "lines 32": _both(32 * KIB, 8, 32, Cache(32 * MIB, 16, 32)),
    "lines 128": _both(32 * KIB, 8, 128, Cache(32 * MIB, 16, 128)),
    "lines 256": _both(32 * KIB, 8, 256, Cache(8 * MIB, 16, 256)),
    "tlbs 4k": Geometry(Cache(32 * 4096, 8, 4096), Cache(64 * 4096, 4, 4096), Cache(1536 * 4096, 12, 4096)),
    "beyond lines": Geometry(Cache(32 * KIB, 32, 64), Cache(32 * KIB, 8, 512), Cache(8 * MIB, 32, 512)),
    "beyond pages": _both(32 * 8192, 4, 8192, Cache(512 * 8192, 8, 8192)),
}


def kept(folder: Path, program: Program, design: object, measure: Callable[[], Any]) -> Any:
    """Measured once for this binary, these inputs and this design."""
    key = hashlib.sha256(Path(shutil.which(program.command[0])).read_bytes())
    inputs = [Path(word.removeprefix(".read ").strip("'")) for word in program.command[1:]]
    for path in filter(Path.is_file, inputs):
        with path.open("rb") as file:
            key.update(file.read(MIB))
    key.update(repr((program.command[1:], program.server, design)).encode())
    path = folder / "kept" / f"{program.name}-{key.hexdigest()[:16]}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def counted(folder: Path, program: Program, caches: Geometry, has_branches: bool) -> dict[str, float]:
    """Its instructions, and its misses for each thousand of them."""
    words = ["valgrind", "--tool=cachegrind", "--vgdb=no", "--cache-sim=yes"]
    words += ["--branch-sim=yes"] * has_branches
    for option, cache in (("I1", caches.l1i), ("D1", caches.l1d), ("LL", caches.llc)):
        words.append(f"--{option}={cache.size},{cache.ways},{cache.line}")
    count = _count_server if program.server else _count_command
    events = kept(folder, program, words, lambda: count(program, words))
    return {"instructions": events["Ir"]} | {
        name: 1000 * sum(events[part] for part in parts) / events["Ir"]
        for name, parts in MISSES.items()
        if parts[0] in events
    }


def timed(programs: list[Program], runs: int) -> list[tuple[float, float]]:
    """For each, the user seconds of its quickest run, and the kernel's share of its time. They take turns."""
    rounds = [[_time(each) for each in programs] for _ in range(runs)]
    found = []
    for times in zip(*rounds, strict=True):
        # Linux knows the sum exactly, and splits it by sampling. So the split is taken over all of the runs.
        in_kernel = max(0, sum(system for _, system in times) / sum(map(sum, times)))
        found.append((min(map(sum, times)) * (1 - in_kernel), in_kernel))
    return found


def _time(program: Program) -> tuple[float, float]:
    if not program.server:
        return _run(program.command, "/")
    with served(program.server, [], ENVIRONMENT, False) as idle:
        pass
    with served(program.server, [], ENVIRONMENT, True) as loaded:
        return loaded[1] - idle[1], loaded[2] - idle[2]


def _run(command: list[str], folder: str) -> tuple[float, float]:
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    child = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, **quiet)
    _, child.returncode, used = os.wait4(child.pid, 0)
    if child.returncode:
        raise RuntimeError(f"{' '.join(command)} failed")
    return used.ru_utime, used.ru_stime


def _count_command(program: Program, words: list[str]) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        _run([*words, *program.command], folder)
        (only,) = _events(Path(folder))
        return only


def _count_server(program: Program, words: list[str]) -> Counter[str]:
    """A run under load, less one with none. A forked process starts with the counts of its parent's start."""
    with served(program.server, words, ENVIRONMENT, False) as (folder, *_):
        idle = _events(folder)
    with served(program.server, words, ENVIRONMENT, True) as (folder, *_):
        loaded = _events(folder)
    # The least of any idle process is nearest to that start: the parent's own has its end too.
    inherited = [reduce(and_, idle)] * (len(loaded) - len(idle))
    total = sum(loaded, Counter())
    total.subtract(sum([*idle, *inherited], Counter()))
    return total


def _events(folder: Path) -> list[Counter[str]]:
    """Of each process."""
    found = []
    for path in folder.glob("cachegrind.out.*"):
        with path.open(errors="replace") as file:
            names, totals = (line.split()[1:] for line in file if line.startswith(("events:", "summary:")))
        found.append(Counter(dict(zip(names, map(int, totals), strict=True))))
    return found
