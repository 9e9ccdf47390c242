"""Runs a command, and waits for every process that it starts. A script: `reaper.py FD IDLE_S CMD...`.

It writes to FD the command's exit status, the user and system seconds of them all, and whether it ended any.
"""

import ctypes
import os
import resource
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
POLL_S = 0.05


def parent_and_ticks(pid: int) -> tuple[int, int] | None:
    """The ticks are its own processor time. None once it is gone."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        return int(fields[1]), int(fields[11]) + int(fields[12])
    except (OSError, IndexError):
        return None


def _descendants() -> dict[int, int]:
    """With the ticks of each."""
    pids = (int(path.name) for path in Path("/proc").iterdir() if path.name.isdecimal())
    everyone = {pid: found for pid in pids if (found := parent_and_ticks(pid))}
    family: dict[int, int] = {}
    parents = {os.getpid()}
    while children := {pid: ticks for pid, (parent, ticks) in everyone.items() if parent in parents}:
        family |= children
        parents = set(children)
    return family


def _signal_all(number: int) -> None:
    for pid in _descendants():
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _wait_for_orphans(idle_s: float) -> bool:
    """A daemon never ends by itself, so those that have all gone idle are ended. True if any was."""
    seen: dict[int, int] = {}
    since, ended = time.monotonic(), False
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return ended
        if (now := _descendants()) != seen:
            seen, since = now, time.monotonic()
        elif time.monotonic() - since > idle_s:
            _signal_all(signal.SIGKILL if ended else signal.SIGTERM)
            since, ended = time.monotonic(), True
        time.sleep(POLL_S)


def _give_up(number: int, _: object) -> None:
    _signal_all(signal.SIGKILL)
    os._exit(128 + number)


def _main(report: int, idle_s: float, command: list[str]) -> None:
    os.set_inheritable(report, False)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _give_up)
    try:
        first = os.posix_spawnp(command[0], command, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        os.write(report, f"error {error.strerror}".encode())
        return
    while (exited := os.wait())[0] != first:
        pass
    ended, used = _wait_for_orphans(idle_s), resource.getrusage(resource.RUSAGE_CHILDREN)
    code = os.waitstatus_to_exitcode(exited[1])
    os.write(report, f"{code} {used.ru_utime} {used.ru_stime} {ended:d}".encode())


if __name__ == "__main__":
    _main(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])
