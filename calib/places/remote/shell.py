"""Runs a script in a POSIX shell, here or through the system's OpenSSH."""

import base64
import re
import secrets
import shutil
import subprocess
import time
from functools import cached_property
from tempfile import TemporaryFile

from calib.core.environment import without_keys
from calib.core.errors import CalibError, MissingTool
from calib.places.remote.place import MOST_RETURNED, Job, Place, Unreachable
from calib.places.remote.scripts import Shell, script
from calib.places.remote.sessions import SESSIONS

FOLDER = ".cache/calib/jobs"
SILENCE_S = 300
NO_ANSWER = 75  # a script's own status, when a service that it needs is down
NOT_FOUND = 127
# The user's configuration decides all else. A prompt would hang, and forwarded ports would clash.
SSH_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=20",
    "ServerAliveInterval=15",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
)


class ShellPlace(Place):
    """A job has a folder there. Scripts go in on standard input, so that no login shell reads a value."""

    @cached_property
    def address(self) -> str:
        """What the configuration makes of the host's name. Nothing is connected to."""
        if "host" not in self.settings:
            return ""
        asked = ["ssh", "-G", *self._command()[1:-1]]
        said = subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True, errors="replace").stdout
        return " ".join(re.findall(r"^(?:hostname|port) (.*)", said, re.MULTILINE))

    def architecture(self) -> str:
        return self._run(Shell("uname -m")).strip() if self.kind == "cpu" else ""

    def fetch(self, job: Job) -> bytes:
        encoded = self._run(Shell('base64 <"$job/results.tar.gz"'), job)
        try:
            return base64.b64decode(encoded)
        except ValueError as error:
            raise Unreachable(f"{self.label} sent something else than the results") from error

    def _seconds(self, wait_s: float) -> int:
        return SESSIONS.patience(self.settings.get("host", ""), wait_s)

    def _script(self, step: str, job: Job, **holes: object) -> str:
        return self._run(Shell(script(step, name=f"calib-{job.id}", no_answer=NO_ANSWER, **holes)), job)

    def _run(self, body: Shell, job: Job | None = None) -> str:
        """What it printed. A login's own chatter lies outside the markers."""
        marker, folder = f"calib-{secrets.token_hex(8)}", self.settings.get("folder", FOLDER)
        jobs = folder if folder.startswith("/") else "./" + folder.removeprefix("~/")
        request = script("request", marker=marker, jobs=jobs, job=job.id if job else "", body=body)
        with SESSIONS.one(self.settings.get("host", "")):
            printed, complaint = self._exchange(request)
        parts = printed.split(f"\n{marker}")
        if len(parts) != 3:
            host = self.settings.get("host", "")
            remedy = f"see that `ssh {host}` works without a prompt" if host else ""
            raise Unreachable(f"{self.label} did not answer: {complaint or 'the link dropped'}", remedy)
        status = parts[2].split()[:1]
        if status != ["0"]:
            kinds = {str(NO_ANSWER): Unreachable, str(NOT_FOUND): MissingTool}
            raise kinds.get("".join(status), CalibError)(
                f"on {self.label}: {complaint or 'a command failed'}"
            )
        return parts[1].removeprefix("\n")

    def _exchange(self, request: str) -> tuple[str, str]:
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as errors:
            given.write(request.encode())
            given.seek(0)
            # A session of its own lets a submission finish after Ctrl-C.
            shell = subprocess.Popen(
                self._command(),
                stdin=given,
                stdout=out,
                stderr=errors,
                env=without_keys(),
                start_new_session=True,
            )
            deadline = time.monotonic() + SILENCE_S
            while not _ends_within(shell, 0.5):
                if time.monotonic() > deadline or out.tell() + errors.tell() > 2 * MOST_RETURNED:
                    shell.kill()
            out.seek(0)
            errors.seek(max(0, errors.tell() - 2000))
            lines = errors.read().decode(errors="replace").strip().splitlines()
            return out.read().decode(errors="replace"), "; ".join(lines[-3:])

    def _command(self) -> list[str]:
        if "host" not in self.settings:
            return ["sh", "-s"]
        if not shutil.which("ssh"):
            raise MissingTool("there is no ssh", "install OpenSSH's client")
        config = ["-F", self.settings["config"]] if "config" in self.settings else []
        options = [f"-o{option}" for option in SSH_OPTIONS]
        return ["ssh", "-T", *config, *options, "--", self.settings["host"], "sh -s"]


def encoded(archive: bytes) -> Shell:
    return Shell(base64.encodebytes(archive).decode().rstrip())


def _ends_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True
