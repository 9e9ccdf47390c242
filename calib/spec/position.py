"""A place in a spec's text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Position:
    """Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"
