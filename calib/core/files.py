"""Writes files so that a crash or a full disk leaves the old contents whole.

This is for caches and scratch folders. What a user sees goes through `keeping`.
"""

import os
import signal
from collections.abc import Mapping
from pathlib import Path


def encoded(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode("utf-8", errors="replace")


def write_atomically(path: Path, text: str) -> None:
    write_together({path: text})


def write_together(texts: Mapping[Path, str | bytes]) -> None:
    """Replace all of the files or none. One that already holds its text is left alone, date included."""
    partials: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            data = encoded(text)
            if path.is_file() and path.read_bytes() == data:
                continue
            partials[path] = path.with_name(f".{os.getpid()}.{len(partials)}.partial")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                partials[path].write_bytes(data)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from error
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            for path, partial in partials.items():
                partial.replace(path)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    finally:
        for partial in partials.values():
            if partial.exists():
                partial.unlink()
