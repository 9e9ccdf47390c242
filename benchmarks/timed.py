"""Runs calib in a process of its own, and says what that took."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Timed:
    """`megabytes` are those of its largest process."""

    status: int
    seconds: float
    cpu_seconds: float
    megabytes: float


def timed_calib(*words: object, **for_popen: Any) -> Timed:
    started = time.monotonic()
    child = subprocess.Popen([sys.executable, "-m", "calib", *map(str, words)], **for_popen)
    _, status, used = os.wait4(child.pid, 0)
    seconds = time.monotonic() - started
    return Timed(
        os.waitstatus_to_exitcode(status), seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    )
