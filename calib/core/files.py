"""Text to and from files. A crash or a full disk leaves a file's old contents whole.

The writing is for caches and scratch folders. What a user sees goes through `keeping`.
"""

import codecs
import json
import os
import re
import signal
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_ODD_SPACE = re.compile(r"[^\S \t\n\x85\u2028\u2029]")
# Composing takes time that grows with the square of a run of accents, so it is done a stretch at a time.
_ACCENTED = re.compile(r"[\x00-\x7f]?[^\x00-\x7f]{1,500}")


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error("calib.windows-1252", _as_windows_1252)


def decode_text(data: bytes) -> str:
    """A user's file in UTF-8, UTF-16, UTF-32 or Windows-1252, with plain line ends, spaces and accents."""
    text = data.decode(json.detect_encoding(data), errors="calib.windows-1252")
    text = text.removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
    return _ACCENTED.sub(lambda found: unicodedata.normalize("NFC", found[0]), text)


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
