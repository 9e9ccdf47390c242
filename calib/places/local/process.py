"""Runs a benchmark on this machine, once."""

import signal
import subprocess
import time
from dataclasses import dataclass

from calib.core.environment import without_keys
from calib.core.privacy import without_folders
from calib.core.protocols.place import Process
from calib.places.local.confinement import SIGNAL_STATUS, limited, sandbox

TIME_LIMIT_S = 15
SLOWEST_SET_UP = 20e6  # bytes a second, when a hypervisor has to find every page
ROOM_FOR_A_THREAD = 256 << 20  # address space for its stack, its heap and the libraries


class RunFailed(Exception):
    """The benchmark crashed, hung or gave up."""


class Hung(RunFailed):
    """It ran past its time limit."""


@dataclass(frozen=True)
class LocalHost:
    time_limit_s: float = TIME_LIMIT_S

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)

    def run(self, process: Process) -> str:
        folder, limit_s = process.binary.parent, self.time_limit_s + process.memory_bytes / SLOWEST_SET_UP
        room = process.memory_bytes + process.threads * ROOM_FOR_A_THREAD
        walls = [*sandbox(folder), *limited(process.threads * limit_s, room)] if process.confined else []
        try:
            done = subprocess.run(
                [*walls, process.binary.resolve(), *process.arguments],
                env={} if process.confined else without_keys(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=limit_s,
                cwd=folder,
                start_new_session=True,  # Ctrl-C is for calib, and must not look like the benchmark's crash
            )
        except subprocess.TimeoutExpired as error:
            raise Hung(f"the benchmark hung, and was stopped after {limit_s:.0f} s") from error
        except OSError as error:
            raise RunFailed(f"the benchmark cannot be started: {error.strerror}") from error
        ended_by = -done.returncode if done.returncode < 0 else done.returncode - SIGNAL_STATUS
        if ended_by in signal.valid_signals():
            raise RunFailed(f"the benchmark crashed: {signal.strsignal(ended_by)}")
        if done.returncode:
            said = without_folders(done.stderr, folder.absolute(), folder.resolve()).strip()[-300:]
            raise RunFailed(f"the benchmark stopped with status {done.returncode}: {said}")
        return done.stdout.strip()
