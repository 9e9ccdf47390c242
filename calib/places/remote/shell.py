"""A place whose jobs are handled by scripts in a POSIX shell, here or through the system's OpenSSH."""

import base64
import math
import re
import secrets
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from tempfile import TemporaryFile
from threading import Semaphore

from calib.core.environment import without_keys
from calib.core.errors import CalibError, MissingTool
from calib.core.protocols.remote import MOST_RETURNED, Job, RemotePlace, Settings, Unreachable
from calib.places.remote.scripts import Shell, script

FOLDER = ".cache/calib/jobs"
SILENCE_S = 300
NO_ANSWER = "75"  # a script's own status, when a service that it needs is down
FAILURES = {NO_ANSWER: Unreachable, "127": MissingTool}
MOST_SESSIONS = 6  # by default, sshd allows ten on a shared connection, and as many logins at once
SHORT_WAIT_S = 2
# The user's configuration decides all else. A prompt would hang, and forwarded ports would clash.
SSH_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=20",
    "ServerAliveInterval=15",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
)


class Sessions:
    """Keeps those to one host few."""

    def __init__(self) -> None:
        self._free, self._wanted = Semaphore(MOST_SESSIONS), list[None]()

    def patience(self, wait_s: float) -> int:
        """Whole seconds. The last free session is not held for long."""
        return math.ceil(min(wait_s, SHORT_WAIT_S) if len(self._wanted) >= MOST_SESSIONS - 1 else wait_s)

    @contextmanager
    def one(self) -> Iterator[None]:
        self._wanted.append(None)  # a list counts safely between threads
        try:
            with self._free:
                yield
        finally:
            self._wanted.pop()


_SESSIONS: defaultdict[str, Sessions] = defaultdict(Sessions)


class ShellPlace(RemotePlace):
    """A job has a folder there. Scripts go in on standard input, so that no login shell reads a value."""

    name: str  # of the folder that has the templates submit, state and clear
    stored_settings: tuple[str, ...] = ("host", "config", "folder")
    incidental_settings: tuple[str, ...] = ("config", "folder")

    def __init__(self, settings: Settings, kind: str) -> None:
        self.settings, self.kind, self._host = settings, kind, str(settings.get("host", ""))
        self._sessions = _SESSIONS[self._host]

    def address(self) -> str:
        """What the configuration makes of the host's name. Nothing is connected to."""
        if not self._host:
            return ""
        asked = self._ssh("-G")
        said = subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True, errors="replace").stdout
        return " ".join(re.findall(r"^(?:hostname|port) (.*)", said, re.MULTILINE))

    def updated(self, stored: Settings) -> Settings:
        is_same_host = stored.get("host") == self._host and "config" in self.settings
        return {**stored, "config": self.settings["config"]} if is_same_host else stored

    def architecture(self) -> str:
        return self.device.arch_from_query(self._run(self.device.ARCH_QUERY))

    def fetch(self, job: Job) -> bytes:
        try:
            return base64.b64decode(self._run('base64 <"$job/results.tar.gz"', job.id))
        except ValueError as error:
            raise Unreachable(f"{self.label} sent something else than the results") from error

    def clear(self, job: Job) -> None:
        self._step("clear", job)

    def _step(self, step: str, job: Job, archive: bytes = b"", wait_s: float = 0, **holes: object) -> str:
        holes |= {
            "name": f"calib-{job.id}",
            "no_answer": NO_ANSWER,
            "seconds": self._sessions.patience(wait_s),
        }
        encoded = Shell(base64.encodebytes(archive).decode().rstrip())
        return self._run(script(self.name, step, archive=encoded, **holes), job.id).strip()

    def _run(self, shell: str, job: str = "") -> str:
        """What it printed. A login's own chatter lies outside the markers."""
        marker, folder = f"calib-{secrets.token_hex(8)}", self.settings.get("folder", FOLDER)
        jobs = folder if folder.startswith("/") else "./" + folder.removeprefix("~/")
        request = script("remote", "request", marker=marker, jobs=jobs, job=job, body=Shell(shell))
        with self._sessions.one() if self._host else nullcontext():
            printed, complaint = _exchange(
                [*self._ssh("-T"), "sh -s"] if self._host else ["sh", "-s"], request
            )
        parts = printed.split(f"\n{marker}")
        if len(parts) != 3:
            remedy = f"see that `ssh {self._host}` works without a prompt" if self._host else ""
            raise Unreachable(f"{self.label} did not answer: {complaint or 'the link dropped'}", remedy)
        if (status := "".join(parts[2].split()[:1])) != "0":
            raise FAILURES.get(status, CalibError)(f"on {self.label}: {complaint or 'a command failed'}")
        return parts[1].removeprefix("\n")

    def _ssh(self, mode: str) -> list[str]:
        if not shutil.which("ssh"):
            raise MissingTool("there is no ssh", "install OpenSSH's client")
        config = ["-F", self.settings["config"]] if "config" in self.settings else []
        return ["ssh", mode, *config, *(f"-o{option}" for option in SSH_OPTIONS), "--", self._host]


def _exchange(command: list[str], request: str) -> tuple[str, str]:
    """Its output, and the end of its errors. It is killed if it takes too long or says too much."""
    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as errors:
        given.write(request.encode())
        given.seek(0)
        # A session of its own lets a submission finish after Ctrl-C.
        shell = subprocess.Popen(
            command, stdin=given, stdout=out, stderr=errors, env=without_keys(), start_new_session=True
        )
        deadline = time.monotonic() + SILENCE_S
        while shell.returncode is None:
            if time.monotonic() > deadline or out.tell() + errors.tell() > 2 * MOST_RETURNED:
                shell.kill()
            with suppress(subprocess.TimeoutExpired):
                shell.wait(0.5)
        out.seek(0)
        errors.seek(max(0, errors.tell() - 2000))
        lines = errors.read().decode(errors="replace").strip().splitlines()
        return out.read().decode(errors="replace"), "; ".join(lines[-3:])
