"""Finds the files that a spec names."""

from pathlib import Path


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


def neighbours(written: str, folder: Path) -> list[str]:
    """The files beside a missing one, spelt as the spec would have to spell them."""
    parent = Path(written).parent
    try:
        return [str(parent / path.name) for path in (folder / parent).iterdir() if path.name.isprintable()]
    except OSError:
        return []
