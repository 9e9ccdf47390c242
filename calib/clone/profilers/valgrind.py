"""Runs a command under one of Valgrind's tools, and gathers what each of its processes writes."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.clone.profilers.reaper import parent_and_ticks
from calib.clone.profilers.workload import Workload
from calib.core.errors import CalibError
from calib.core.profile import CACHES, Geometry

POLL_S = 0.005  # Valgrind takes many times as long to start
MOST_UNACCOUNTED = 0.02


@dataclass(frozen=True)
class Written:
    """`images` is one for the command, and one more for each fork and each exec.

    `hides_time` says that some of its processor time reached nobody's rusage, as when SIGCHLD is ignored.
    """

    outputs: Sequence[str]
    processes: int
    images: int
    hides_time: bool


def run(tool: str, workload: Workload, geometry: Geometry, options: Sequence[str] = ()) -> Written:
    caches = zip(("I1", "D1", "LL"), (getattr(geometry, name) for name in CACHES), strict=True)
    with TemporaryDirectory(prefix="calib-") as scratch:
        collector = _Collector(Path(scratch))
        folder = str(collector.new).replace("%", "%%")
        under = [
            *("valgrind", "--command-line-only=yes", f"--tool={tool}", "--vgdb=no", "--trace-children=yes"),
            *("--cache-sim=yes", "--branch-sim=yes", *options),
            *(f"--{tool}-out-file={folder}/%p.out", f"--log-file={folder}/%p.log"),
            *(f"--{name}={cache.size},{cache.ways},{cache.line}" for name, cache in caches),
            "--",
        ]
        try:
            with collector:
                used = workload.run(under)
        finally:
            # Also after a success: a child may have died of it, unknown to its parent.
            if any("nrecognised instruction" in log for log in collector.texts("*.log")):
                cause = "Valgrind does not know one of the command's instructions"
                raise CalibError(cause, "build it without AVX-512 or SVE")
        seen_s = sum(collector.ticks.values()) / os.sysconf("SC_CLK_TCK")
        return Written(
            collector.texts("*.out*"),
            len(collector.ticks),
            len(collector.texts("*.log")),
            seen_s > (1 + MOST_UNACCOUNTED) * (used.user + used.system),
        )


class _Collector:
    """Moves each file aside as it appears: after an exec, Valgrind writes to the same names again."""

    def __init__(self, folder: Path) -> None:
        self.new, self._kept = folder / "new", folder
        self.new.mkdir()
        self.ticks: dict[int, int] = {}
        self._running: set[int] = set()
        self._moved, self._done = 0, threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        self._sweep()

    def texts(self, pattern: str) -> list[str]:
        return [text for path in self._kept.glob(pattern) if (text := path.read_text(errors="replace"))]

    def _watch(self) -> None:
        while not self._done.wait(POLL_S):
            self._sweep()

    def _sweep(self) -> None:
        for path in list(self.new.iterdir()):
            self._moved += 1
            path.rename(self._kept / f"{self._moved}-{path.name}")
            self._running.add(pid := int(path.name.partition(".")[0]))
            self.ticks.setdefault(pid, 0)
        for pid in list(self._running):
            if found := parent_and_ticks(pid):
                self.ticks[pid] = found[1]
            else:
                self._running.remove(pid)
