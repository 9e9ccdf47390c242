"""Reads a table as a spreadsheet may have saved it: with any separator, title rows and empty rows."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from calib.core.errors import BadInput

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 50


@dataclass(frozen=True)
class Sheet:
    """Each row has its line's number, and as many cells as the header. `separator` tells the locale apart."""

    header: tuple[str, ...]
    rows: Sequence[tuple[int, Sequence[str]]]
    separator: str


def read_sheet(text: str, name: str, is_header: Callable[[Sequence[str]], bool], wanted: str) -> Sheet:
    """The header is the first row that `is_header` accepts, and `wanted` describes it."""
    lines = text.replace("\0", "").split("\n")
    for start, line in enumerate(lines[:MOST_TITLE_ROWS]):
        splits = [(split_line(line, each), each) for each in SEPARATORS]
        # The widest split may be the wrong one: a title can hold more commas than the row has semicolons.
        for cells, separator in sorted(splits, key=lambda split: -len(trimmed(split[0]))):
            if is_header(header := trimmed(cells)):
                rows = _rows("\n".join(lines[start + 1 :]), start + 1, len(header), separator, name)
                return Sheet(tuple(header), rows, separator)
    raise BadInput(f"{name} has no header row", f"it needs {wanted}")


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _rows(text: str, above: int, width: int, separator: str, name: str) -> list[tuple[int, Sequence[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows: list[tuple[int, Sequence[str]]] = []
    try:
        for cells in filter(None, map(trimmed, reader)):
            if len(cells) > width:
                line = above + reader.line_num
                raise BadInput(
                    f"{name}:{line}: it has {len(cells)} cells, and the header has {width}",
                    f"put quotes around a cell that holds a {separator!r}",
                )
            rows.append((above + reader.line_num, cells + [""] * (width - len(cells))))
    except csv.Error as error:
        raise BadInput(f"{name}:{above + reader.line_num}: {error}") from error
    return rows


def trimmed(cells: Sequence[str]) -> list[str]:
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept
