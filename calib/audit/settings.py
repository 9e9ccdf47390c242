"""What the user may choose about an audit. The command line reads its defaults here, so it is light."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Settings:
    """An empty text or tuple leaves the choice to calib."""

    name: str = ""
    label: str = ""
    group: str = ""
    timings: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    decimal: str = ""
    take: str = ""
    cpp_flags: tuple[str, ...] = ()
    scale: str = ""
    radius: float = 0.5
    seed: int = 0
    repeats: int = 20
    train_rows: int = 5000
    keep_equal: bool = False


def column_key(title: str) -> str:
    """One column may be spelled `Mem Size` in one file and `mem_size` in the next."""
    return re.sub(r"[\s_]+", "_", title.strip().casefold())


def matches(key: str, patterns: Sequence[str]) -> bool:
    return any(key == each or fnmatchcase(key, each) for each in map(column_key, patterns))
