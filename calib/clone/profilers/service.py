"""Starts a service, lets a window of its work be counted, and stops it."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from calib.clone.profilers.reaper import Idleness, Seen, family
from calib.clone.profilers.workload import Started, Used, Workload
from calib.core.errors import CalibError
from calib.core.progress import Progress

POLL_S = 0.1
NOT_YET, OPEN, OVER = range(3)
NOTHING = Used(0, 0)
KILLED = "the service heeded neither SIGTERM nor SIGINT, so it was killed once it was idle"
STOPPING = "the service is still stopping, and is left to finish. If it waits for its clients, give --stop"


@dataclass(frozen=True)
class Window:
    """It is the run of `load`. With none, it lasts `seconds`, and opens `after` the service is ready.

    `load`, `ready` and `stop` are lines for the shell.
    """

    load: str | None = None
    ready: str | None = None
    stop: str | None = None
    after: float = 0
    seconds: float = 10


@dataclass(frozen=True)
class Patience:
    """Seconds: for a service to start, for which it must be idle by then, and before a harsher signal."""

    start: float = 600
    settled: float = 0.5
    stop: float = 20


@dataclass(frozen=True)
class Served(Used):
    """Within the window, which lasted `elapsed` seconds. `load` is the load's own processor time.

    `life` is the service's, from its start to its end.
    """

    elapsed: float = 0
    load: float = 0
    life: Used = NOTHING


class Service:
    """It runs as a Workload does. The first byte of `gate` tells the tracer the state of the window."""

    def __init__(
        self, workload: Workload, window: Window, folder: Path, progress: Progress, patience: Patience
    ) -> None:
        self.window, self.gate = window, folder / "gate"
        self._workload, self._progress, self._patience = workload, progress, patience
        self._cores = os.sched_getaffinity(0)
        self.gate.touch()
        self.gate.chmod(0o644)  # the service may change its user
        folder.chmod(0o711)

    def run(self, under: Sequence[str] = (), shown: bool = False) -> Served:
        self._set_gate(NOT_YET)
        with self._workload.started("service", self._patience.stop, under, shown) as started:
            try:
                self._wait_until_ready(started, under)
                served = self._serve(started, shown)
                self._require_running(started, under, "its window closed")
            finally:
                self._stop(started)
            if (life := started.outcome()[1]).left_daemons:
                self._progress.announce(KILLED)
        return replace(served, life=life)

    def _wait_until_ready(self, started: Started, under: Sequence[str]) -> None:
        """One that cannot have its port has left before it is idle, so no load goes to the port's owner."""
        ready, patience = self.window.ready, self._patience
        if ready and not self._comes_true(lambda: self._succeeds(ready), patience.start, started, under):
            raise CalibError(f"--ready did not succeed within {patience.start:g} s")
        if not self.window.load:
            return
        idleness = Idleness(patience.settled)

        def is_idle() -> bool:
            return idleness.has_lasted(family(started.reaper.pid).values())

        # One that polls is never idle, and has only `ready` to go by.
        limit = 10 * patience.settled if ready else patience.start
        if not self._comes_true(is_idle, limit, started, under) and not ready:
            remedy = "give --ready a command that succeeds once it answers"
            raise CalibError(f"the service did not go idle within {limit:g} s of its start", remedy)

    def _comes_true(
        self, holds: Callable[[], bool], limit_s: float, started: Started, under: Sequence[str]
    ) -> bool:
        deadline, held = time.monotonic() + limit_s, False
        while not held and time.monotonic() < deadline:
            self._sleep(started, POLL_S)
            held = started.reaper.poll() is None and holds()
            self._require_running(started, under, "it was ready")
        return held

    def _serve(self, started: Started, shown: bool) -> Served:
        self._sleep(started, self.window.after)
        if not self.window.load:
            self._progress.announce(f"the window is open for {self.window.seconds:g} s")
        load, before, start = NOTHING, _spent(started), time.monotonic()
        self._set_gate(OPEN)
        if self.window.load:
            words = ["sh", "-c", self.window.load]
            with self._on_other_cores():
                load = Workload(words, any_status=self._workload.any_status, title="the load").run((), shown)
        else:
            self._sleep(started, self.window.seconds)
        self._set_gate(OVER)
        elapsed, after = time.monotonic() - start, _spent(started)
        user, system = max(0, after.user - before.user), max(0, after.system - before.system)
        return Served(user, system, elapsed=elapsed, load=load.user + load.system)

    def _stop(self, started: Started) -> None:
        if self.window.stop and started.reaper.poll() is None and self._succeeds(self.window.stop):
            self._sleep(started, self._patience.stop)
        started.reaper.terminate()
        self._sleep(started, self._patience.stop)
        if started.reaper.poll() is None:
            self._progress.announce(STOPPING)

    def _set_gate(self, state: int) -> None:
        """In place, since each process has the file mapped."""
        with self.gate.open("r+b") as gate:
            gate.write(bytes([state]))

    @contextmanager
    def _on_other_cores(self) -> Iterator[None]:
        """Where the service is held to one, the load must not take its caches."""
        held = os.sched_getaffinity(0)
        os.sched_setaffinity(0, self._cores - held or held)
        try:
            yield
        finally:
            os.sched_setaffinity(0, held)

    @staticmethod
    def _succeeds(line: str) -> bool:
        with Workload(["sh", "-c", line]).started("command", 1, (), shown=False) as started:
            return started.outcome()[0] == 0

    @staticmethod
    def _sleep(started: Started, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            started.reaper.wait(seconds)

    @staticmethod
    def _require_running(started: Started, under: Sequence[str], until: str) -> None:
        if started.reaper.poll() is not None:
            where = f" under {Path(under[0]).name}" if under else ""
            cause = f"the service ended{where}, with status {started.outcome()[0]}, before {until}"
            raise CalibError(
                cause + started.last_words(), "calib starts and stops it, so no other copy may be running"
            )


def _spent(started: Started) -> Used:
    """A child's time passes to its parent as it ends, so a look during which one ended is taken again."""
    seen = family(started.reaper.pid)
    for _ in range(10):
        earlier, seen = seen, family(started.reaper.pid)
        if earlier.keys() <= seen.keys():
            break
    with suppress(OSError):
        seen[0] = Seen(Path(f"/proc/{started.reaper.pid}/stat").read_bytes())
    return Used(sum(each.user for each in seen.values()), sum(each.system for each in seen.values()))
