"""A place in a spec's text."""

from dataclasses import dataclass, replace
from pathlib import PurePath


@dataclass(frozen=True)
class Position:
    """Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def without_folder(self) -> "Position":
        return replace(self, file=PurePath(self.file).name)
