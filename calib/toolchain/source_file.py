"""Reads a user's C or CUDA file as its compiler does: as bytes."""

from json import detect_encoding
from pathlib import Path

from calib.core.errors import BadInput


def read_source_file(path: Path) -> bytes:
    """Refuses UTF-16 and UTF-32, of which a compiler would only say that it found stray bytes."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    _, bits, *order = detect_encoding(data).upper().split("-")
    if bits != "8":
        encoding = "".join(["UTF-", bits, *order])  # as iconv spells it
        raise BadInput(
            f"{path} is saved as {encoding}, which compilers do not read",
            f"save it as UTF-8, or convert it with iconv -f {encoding} -t UTF-8",
        )
    return data
