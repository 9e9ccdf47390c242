"""Finds the files that a spec names."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from calib.core.names import did_you_mean


def find_file(written: str, *folders: Path, inside: str = "") -> Path | None:
    """The regular file that `written` names in the first folder that has it.

    Where `written` names a folder, `inside` is the file to look for there.
    """
    for folder in folders:
        try:
            path = folder / Path(written).expanduser()
            if path.is_dir():
                path /= inside
            if path.is_file():
                return path
        except (OSError, RuntimeError):  # a name too long, a closed folder, or ~ of nobody
            continue
    return None


def neighbours(written: str, folder: Path) -> Iterator[str]:
    """The files beside a missing one that are near its name, spelt as the spec would spell them."""
    wanted = Path(written)
    with suppress(OSError):
        for path in (folder / wanted.parent).iterdir():
            # Judged without the folder and the suffix, which would make any two names look alike.
            if path.name.isprintable() and did_you_mean(wanted.stem.lower(), [path.stem.lower()]):
                yield str(wanted.parent / path.name)
