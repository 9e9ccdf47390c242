"""A place in a spec's text."""

from pathlib import PurePath
from typing import NamedTuple


class Position(NamedTuple):
    """Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def without_folder(self) -> "Position":
        return self._replace(file=PurePath(self.file).name)
