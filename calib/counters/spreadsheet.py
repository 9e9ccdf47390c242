"""Reads a table as a spreadsheet may have saved it: with any separator, title rows and empty rows."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from calib.core.errors import BadInput

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 50
MOST_WRAPPED_LINES = 6
_CELL = rf'(?: *"(?:[^"]|"")*" *|[^"\n{SEPARATORS}]*)'
_RECORD = re.compile(rf"{_CELL}(?:[{SEPARATORS}]{_CELL})*")


@dataclass(frozen=True)
class Sheet:
    """Each row has its line's number, and as many cells as the header. `separator` tells the locale apart."""

    header: tuple[str, ...]
    rows: Sequence[tuple[int, Sequence[str]]]
    separator: str


def read_sheet(text: str, name: str, is_header: Callable[[Sequence[str]], bool], wanted: str) -> Sheet:
    """The header is the first row that `is_header` accepts, and `wanted` describes it."""
    lines = lines_of(text)
    for start, line in enumerate(lines[:MOST_TITLE_ROWS]):
        splits = [(split_line(line, each), each) for each in SEPARATORS]
        # The widest split may be the wrong one: a title can hold more commas than the row has semicolons.
        for cells, separator in sorted(splits, key=lambda split: -len(trimmed(split[0]))):
            if is_header(header := trimmed(cells)):
                rows = _rows(lines[start + 1 :], start + 1, len(header), separator, name)
                return Sheet(tuple(header), rows, separator)
    raise BadInput(f"{name} has no header row", f"it needs {wanted}")


def lines_of(text: str) -> list[str]:
    """A title that wraps in its cell is put on one line. Empty lines follow, so that none is renumbered."""
    lines = text.replace("\0", "").split("\n")
    for at in range(min(len(lines), MOST_TITLE_ROWS)):
        if lines[at].count('"') % 2 == 0:
            continue
        for end in range(at + 2, at + MOST_WRAPPED_LINES + 1):
            if _RECORD.fullmatch("\n".join(parts := lines[at:end])):
                lines[at:end] = [" ".join(parts), *[""] * (len(parts) - 1)]
                break
        else:
            break  # from here on, a quote may close a cell as well as open one
    return lines


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _rows(
    lines: Sequence[str], above: int, width: int, separator: str, name: str
) -> list[tuple[int, Sequence[str]]]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows: list[tuple[int, Sequence[str]]] = []
    end = 0
    try:
        for cells in map(trimmed, reader):
            start, end = end, reader.line_num
            if end - start > 1 and not _closes_its_quotes(lines[start:end], separator):
                raise BadInput(
                    f"{name}:{above + start + 1}: a quote opens here, and takes in the rows below",
                    "close it or remove it",
                )
            if not cells:
                continue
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


def _closes_its_quotes(record: Sequence[str], separator: str) -> bool:
    try:
        return bool(list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False


def trimmed(cells: Sequence[str]) -> list[str]:
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept
