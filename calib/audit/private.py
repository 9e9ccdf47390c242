"""Keeps folders and flags out of an audit, which is made to be shared."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

_ROOT = r"(?:/|~\w*/|\.\./|[A-Za-z]:\\)"


def is_outside(path: str) -> bool:
    """Of the current folder, so that its parts may name a user or a project."""
    return bool(re.match(_ROOT, path))


def member_names(cells: Sequence[str]) -> list[str]:
    """A table may name its rows by their files. Those that would then be alike get their row's number."""
    short = {cell: PureWindowsPath(cell).name if is_outside(cell) else cell for cell in set(cells)}
    uses = Counter(short.values())
    return [
        f"{short[cell]} (row {at})"
        if short[cell] != cell and uses[short[cell]] > 1
        else short[cell] or f"row {at}"
        for at, cell in enumerate(cells, 1)
    ]


def reason_without_folders(reason: str, path: Path) -> str:
    """A compiler's message names the file, and those that it includes."""
    return re.sub(rf"""(?<![^\s'"<]){_ROOT}(?:[^:;'"]*/)?""", "", reason.replace(str(path), path.name))


def flags_without_values(flags: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{flag[:2]}..." for flag in flags if flag.startswith("-"))
