"""Runs somebody's command, as often as its counting takes, with the same input each time."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from calib.core.environment import without_keys
from calib.core.errors import BadInput, CalibError

STANDARD_ERROR = 2


@dataclass(frozen=True)
class Used:
    """Processor seconds, with those of its children."""

    user: float
    system: float


@dataclass(frozen=True)
class Workload:
    """`given` is the file for its standard input. With `any_status`, only a signal is a failure."""

    command: Sequence[str]
    given: Path = Path(os.devnull)
    any_status: bool = False

    def check(self) -> None:
        if not shutil.which(self.command[0]):
            raise BadInput(f"{self.command[0]} is not a program that can be run")

    def run(self, under: Sequence[str] = (), shown: bool = False) -> Used:
        """`under` are the words of a tool that counts it. What it prints is dropped unless it is `shown`."""
        output = STANDARD_ERROR if shown else subprocess.DEVNULL
        with self.given.open("rb") as given:
            try:
                started = subprocess.Popen(
                    [*under, *self.command], stdin=given, stdout=output, stderr=output, env=without_keys()
                )
            except OSError as error:
                raise BadInput(f"{self.command[0]} cannot be started: {error.strerror}") from error
        try:
            _, status, used = os.wait4(started.pid, 0)
        except BaseException:
            started.kill()
            started.wait()
            raise
        started.returncode = code = os.waitstatus_to_exitcode(status)
        where = f" under {Path(under[0]).name}" if under else ""
        if code < 0:
            raise CalibError(f"the command was ended{where}: {signal.strsignal(-code)}")
        if code and not self.any_status:
            remedy = "it is run several times, and must do the same in each; --any-status accepts a failure"
            raise CalibError(f"the command exited with status {code}{where}", remedy)
        return Used(used.ru_utime, used.ru_stime)
