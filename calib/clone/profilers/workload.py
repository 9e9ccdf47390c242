"""Runs somebody's command, as often as its counting takes, with the same input each time."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Protocol

from calib.clone.profilers import reaper
from calib.core.environment import without_keys
from calib.core.errors import BadInput, CalibError

STANDARD_ERROR = 2
# Under Valgrind, OpenMP's threads would spin for far longer than they do natively.
SLEEPING = {"OMP_WAIT_POLICY": "passive"}
LAST_BYTES = 300
IDLE_S = 3.0  # after which the processes that outlive the command are ended


@dataclass(frozen=True)
class Used:
    """Processor seconds, with those of its descendants. `left_daemons` if some had to be ended."""

    user: float
    system: float
    left_daemons: bool = False


class Runnable(Protocol):
    def run(self, under: Sequence[str] = (), shown: bool = False) -> Used: ...


@dataclass(frozen=True)
class Started:
    """`reaper` is the ancestor of all of its processes."""

    program: str
    reaper: "subprocess.Popen[bytes]"
    report: IO[bytes]
    errors: IO[bytes]

    def last_words(self) -> str:
        """What it last wrote to standard error, where that was not shown, as a clause."""
        size = os.fstat(self.errors.fileno()).st_size
        text = os.pread(self.errors.fileno(), LAST_BYTES, max(0, size - LAST_BYTES)).decode(errors="replace")
        return f", and last said {text.strip()!r}" if text.strip() else ""

    def outcome(self) -> tuple[int, Used]:
        """Waits for its end. The status of one that a signal ended is that signal's negative."""
        self.reaper.wait()
        self.report.seek(0)
        status, _, rest = self.report.read().decode().partition(" ")
        if status == "error":
            raise BadInput(f"{self.program} cannot be started: {rest}")
        if not status:
            return -signal.SIGTERM, Used(0, 0)
        user, system, ended = rest.split()
        return int(status), Used(float(user), float(system), ended == "1")


@dataclass(frozen=True)
class Workload:
    """`given` is the file for its standard input. With `any_status`, only a signal is a failure."""

    command: Sequence[str]
    given: Path = Path(os.devnull)
    any_status: bool = False
    title: str = "the command"

    def check(self) -> None:
        if not shutil.which(self.command[0]):
            raise BadInput(f"{self.command[0]} is not a program that can be run")

    def run(self, under: Sequence[str] = (), shown: bool = False) -> Used:
        """`under` are the words of a tool that counts it. What it prints is dropped unless it is `shown`."""
        with self.started("command", IDLE_S, under, shown) as started:
            (code, used), said = started.outcome(), started.last_words()
        where = f" under {Path(under[0]).name}" if under else ""
        if code < 0:
            raise CalibError(f"{self.title} was ended{where}: {signal.strsignal(-code)}")
        if code and not self.any_status:
            remedy = "it is run several times, and must do the same in each; --any-status accepts a failure"
            raise CalibError(f"{self.title} exited with status {code}{where}{said}", remedy)
        return used

    @contextmanager
    def started(self, kind: str, idle_s: float, under: Sequence[str], shown: bool) -> Iterator[Started]:
        """Nothing of it is left afterwards. A `service` is out of the terminal's reach: calib stops it."""
        with self.given.open("rb") as given, TemporaryFile() as report, TemporaryFile() as errors:
            waiter = [sys.executable, "-I", "-S", reaper.__file__, str(report.fileno()), kind, str(idle_s)]
            process = subprocess.Popen(
                [*waiter, *under, *self.command],
                stdin=given,
                stdout=STANDARD_ERROR if shown else subprocess.DEVNULL,
                stderr=STANDARD_ERROR if shown else errors,
                env=SLEEPING | without_keys(),
                pass_fds=[report.fileno()],
                start_new_session=kind == "service",
            )
            try:
                yield Started(self.command[0], process, report, errors)
            finally:
                process.terminate()
                process.wait()


@contextmanager
def kept_input(given: Path | None) -> Iterator[Path]:
    """Every run must read the same, so a stream is kept. A pipe may never end, and is read only if asked."""
    if given is not None and str(given) != "-":
        yield given
    elif given is None and not _is_redirected():
        yield Path(os.devnull)
    else:
        with NamedTemporaryFile(prefix="calib-") as kept:
            shutil.copyfileobj(sys.stdin.buffer, kept)
            kept.flush()
            yield Path(kept.name)


def _is_redirected() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, ValueError, AttributeError):
        return False
