"""Lets one calib at a time take timings on a machine, whoever runs it and wherever it writes."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

VARIABLE = "CALIB_LOCK"
LOCK = "/tmp/calib.lock"  # remote jobs and packs take the same one


@contextmanager
def machine_turn() -> Iterator[None]:
    """Meanwhile the variable is empty, so that an inner call or a child does not wait for its own parent."""
    given = os.environ.get(VARIABLE)
    path = LOCK if given is None else given
    if not path:
        yield
        return
    with _holding(path):
        os.environ[VARIABLE] = ""
        try:
            yield
        finally:
            del os.environ[VARIABLE]
            os.environ.update({VARIABLE: given} if given else {})


@contextmanager
def _holding(path: str) -> Iterator[None]:
    """Not filelock: Linux may refuse to open another user's file in /tmp for writing, as that does."""
    with suppress(OSError):
        Path(path).touch(exist_ok=False)
        Path(path).chmod(0o444)
    try:
        file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        _say(f"warning: {path} cannot be locked, so another build may disturb this one: {error.strerror}")
        yield
        return
    try:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            _say(f"waiting for another calib that is measuring this machine, and holds {path}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
    finally:
        os.close(file)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
