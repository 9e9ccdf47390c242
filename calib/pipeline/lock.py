"""One build at a time in an output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.progress import Progress


@contextmanager
def locked(out: Path, progress: Progress) -> Iterator[None]:
    """A second build would disturb the first one's timings and files."""
    from filelock import FileLock, Timeout

    try:
        out.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise BadInput(
            f"cannot use {out} as the output folder: {error.strerror}", "choose another with --out"
        ) from error
    lock = FileLock(out / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        progress.say(f"waiting for another build in {out}")
        lock.acquire(poll_interval=0.5)
    try:
        yield
    finally:
        lock.release()
