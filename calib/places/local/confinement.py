"""Runs code that a model or a stranger wrote: with limits, no inherited environment, and in a sandbox."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

SIGNAL_STATUS = 128  # bubblewrap exits with this, plus the signal that ended its command


def limited(seconds: float, memory_bytes: int = 0) -> list[str]:
    """The words to put before a command. With a limit on memory, it can write no file either."""
    limits = ["-c 0", f"-t {int(seconds) + 1}", *([f"-v {memory_bytes >> 10}", "-f 0"] * bool(memory_bytes))]
    return ["/bin/sh", "-c", " && ".join([*(f"ulimit {each}" for each in limits), 'exec "$@"']), "sh"]


def sandbox(folder: Path, with_devices: bool = False) -> list[str]:
    """Everything is read-only, and there is no network. Empty where bubblewrap is absent or may not run."""
    command = _bubblewrap(shutil.which("bwrap"))
    if not command or with_devices:
        return [*command, "--dev-bind", "/dev", "/dev"] if command else []
    private = [
        word for path in ("/home", "/root", "/tmp") if Path(path).is_dir() for word in ("--tmpfs", path)
    ]
    place = str(folder.resolve())
    return [*command, "--dev", "/dev", *private, "--ro-bind", place, place, "--chdir", place]


def standing_in(copy: Path, folder: Path) -> list[str]:
    """The copy appears at the folder's path, which a build may have recorded. Empty without bubblewrap."""
    command = _bubblewrap(shutil.which("bwrap"))
    places = ["--dev-bind", "/", "/", "--bind", str(copy), str(folder), "--chdir", str(folder)]
    return [command[0], "--die-with-parent", *places] if command else []


@cache
def _bubblewrap(path: str | None) -> tuple[str, ...]:
    if path is None:
        return ()
    command = (path, "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--proc", "/proc")
    try:
        subprocess.run([*command, "/bin/sh", "-c", ":"], capture_output=True, env={}, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return ()
    return command
