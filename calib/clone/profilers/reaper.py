"""Runs a command, and waits for every process that it starts. A script: `reaper.py FD KIND IDLE_S CMD...`.

It writes to FD the command's exit status, the user and system seconds of them all, and whether it ended any.
SIGTERM, or its parent's death, ends a KIND of `command` at once, and a `service` as gently as it can.
"""

import ctypes
import os
import resource
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
POLL_S = 0.05
IDLE_SHARE = 0.05  # of a core: a service's timers go on ticking
TICK_S = 1 / os.sysconf("SC_CLK_TCK")


class Seen:
    """A process, with the seconds of the children that it waited for. It is `busy` on a core or a disk."""

    def __init__(self, stat: bytes) -> None:
        fields = stat.rpartition(b")")[2].split()
        own_user, own_system, user, system = (int(each) * TICK_S for each in fields[11:15])
        self.parent, self.busy = int(fields[1]), fields[0] in b"RD"
        self.user, self.system = own_user + user, own_system + system


def family(head: int) -> dict[int, Seen]:
    """Its descendants."""
    everyone = {}
    for folder in Path("/proc").iterdir():
        with suppress(OSError, ValueError):
            pid = int(folder.name)
            everyone[pid] = Seen((folder / "stat").read_bytes())
    found: dict[int, Seen] = {}
    parents = {head}
    while children := {pid: each for pid, each in everyone.items() if each.parent in parents}:
        found |= children
        parents = set(children)
    return found


class Idleness:
    """Tells when processes have done next to nothing for `span_s`."""

    def __init__(self, span_s: float) -> None:
        self._span_s, self._since, self._spent = span_s, time.monotonic(), -1.0

    def has_lasted(self, seen: Iterable[Seen]) -> bool:
        processes = list(seen)
        spent = sum(each.user + each.system for each in processes)
        if abs(spent - self._spent) > IDLE_SHARE * self._span_s:
            self._since, self._spent = time.monotonic(), spent
        return time.monotonic() - self._since > self._span_s and not any(each.busy for each in processes)


def _signal(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _reap(statuses: dict[int, int]) -> bool:
    """False once no child is left."""
    try:
        while (exited := os.waitpid(-1, os.WNOHANG))[0]:
            statuses.setdefault(*exited)
    except ChildProcessError:
        return False
    return True


def _wait_for_orphans(idle_s: float) -> bool:
    """A daemon never ends by itself, so those that have all gone idle are ended. True if any was."""
    seen: dict[int, float] = {}
    since, ended = time.monotonic(), False
    while _reap({}):
        if (now := {pid: each.user + each.system for pid, each in family(os.getpid()).items()}) != seen:
            seen, since = now, time.monotonic()
        elif time.monotonic() - since > idle_s:
            _signal(now, signal.SIGKILL if ended else signal.SIGTERM)
            since, ended = time.monotonic(), True
        time.sleep(POLL_S)
    return ended


def _serve(first: int, idle_s: float) -> tuple[int, bool]:
    """Its status, and whether it was killed. Only its heads are asked to stop: they know the right order.

    It may be saving its data, so the next signal comes only once it has been idle for `idle_s`.
    """
    statuses: dict[int, int] = {}
    while _reap(statuses) and signal.sigwait({signal.SIGCHLD, signal.SIGTERM}) != signal.SIGTERM:
        pass
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGKILL):
        told: set[int] = set()
        idleness = Idleness(idle_s)
        while _reap(statuses):
            if idleness.has_lasted((now := family(os.getpid())).values()) and number != signal.SIGKILL:
                break
            heads = {pid for pid, each in now.items() if each.parent == os.getpid()}
            _signal(heads - told, number)
            told |= heads
            time.sleep(POLL_S)
        else:
            break
    return statuses[first], number == signal.SIGKILL


def _give_up(number: int, _: object) -> None:
    _signal(family(os.getpid()), signal.SIGKILL)
    os._exit(128 + number)


def _main(report: int, is_service: bool, idle_s: float, command: list[str]) -> None:
    os.set_inheritable(report, False)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _give_up)
    held = {signal.SIGCHLD, signal.SIGINT, signal.SIGTERM} if is_service else set()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, held)
    for option, value in ((PR_SET_CHILD_SUBREAPER, 1), (PR_SET_PDEATHSIG, signal.SIGTERM)):
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
    try:
        ignored = (signal.SIGPIPE, signal.SIGXFSZ)
        first = os.posix_spawnp(command[0], command, os.environ, setsigdef=ignored, setsigmask=mask)
    except OSError as error:
        os.write(report, f"error {error.strerror}".encode())
        return
    if is_service:
        status, ended = _serve(first, idle_s)
    else:
        while (exited := os.wait())[0] != first:
            pass
        status, ended = exited[1], _wait_for_orphans(idle_s)
    used, code = resource.getrusage(resource.RUSAGE_CHILDREN), os.waitstatus_to_exitcode(status)
    os.write(report, f"{code} {used.ru_utime} {used.ru_stime} {ended:d}".encode())


if __name__ == "__main__":
    _main(int(sys.argv[1]), sys.argv[2] == "service", float(sys.argv[3]), sys.argv[4:])
