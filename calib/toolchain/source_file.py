"""Reads a user's C or CUDA file as its compiler does: as bytes."""

import codecs
from pathlib import Path

from calib.core.errors import BadInput


def read_source_file(path: Path) -> bytes:
    """Refuses UTF-16 and UTF-32, of which a compiler would only say that it found stray bytes."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    if encoding := _wide_encoding(data):
        raise BadInput(
            f"{path} is saved as {encoding}, which compilers do not read",
            f"save it as UTF-8, or convert it with iconv -f {encoding} -t UTF-8",
        )
    return data


def _wide_encoding(data: bytes) -> str:
    """By iconv's name. Without a byte order mark, the first two characters are taken to be ASCII."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "UTF-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "UTF-16"
    zeros = [at for at, byte in enumerate(data[:4]) if not byte]
    return "UTF-16LE" if zeros == [1, 3] else "UTF-16BE" if zeros == [0, 2] else ""
