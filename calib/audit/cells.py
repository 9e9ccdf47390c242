"""Turns a table's cells into numbers, in the file's own locale."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from calib.audit.points import Floats
from calib.core.errors import BadInput
from calib.counters.number_styles import DECIMAL_MARKS, NumberStyle

MISSING = frozenset(("", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "#n/a", "nan", "null", "none"))
LARGEST = 1e100  # its square must stay finite
SAMPLE = 500
# NumberStyle is too slow for millions of cells, and is left those with grouped digits.
PLAIN = {
    mark: re.compile(rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?", re.ASCII)
    for mark in DECIMAL_MARKS
}


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_number(cell: str) -> bool:
    return any(_value(cell, mark) is not None for mark in DECIMAL_MARKS)


def holds_numbers(column: Iterable[str]) -> bool:
    """True of an empty column too: it is a feature that every member lacks."""
    sample = list(islice((cell for cell in column if not is_missing(cell)), SAMPLE))
    return 2 * sum(map(is_number, sample)) >= len(sample)


def decimal_mark(columns: Iterable[Sequence[str]], lines: Sequence[int], separator: str, name: str) -> str:
    """The first number that reads only one way decides."""
    doubts: dict[str, tuple[int, str]] = {}
    for column in columns:
        for line, cell in zip(lines, column, strict=True):
            if "." in cell or "," in cell:
                marks = [mark for mark in DECIMAL_MARKS if _value(cell, mark) is not None]
                if len(marks) == 1:
                    return marks[0]
                if marks:
                    doubts.setdefault("," if "," in cell else ".", (line, cell))
    if not doubts or (separator == "," and "." in doubts):
        return "."
    line, cell = min(doubts.values())
    raise BadInput(
        f"{name}:{line}: {cell!r} may have a fraction or a mark for thousands, and no other number tells",
        "say which with --decimal . or --decimal ,",
    )


def numbers(column: Sequence[str], lines: Sequence[int], mark: str, name: str, title: str) -> Floats:
    values = []
    for line, cell in zip(lines, column, strict=True):
        value = _value(cell, mark)
        if value is None and is_missing(cell):
            value = math.nan
        elif value is None or abs(value) > LARGEST:
            raise BadInput(
                f"{name}:{line}: {cell[:40]!r} in the column {title!r} is not a usable number",
                f"this file's decimal mark is {mark!r}; correct or empty the cell, or --ignore the column",
            )
        values.append(value)
    return np.array(values, float)


def _value(cell: str, mark: str) -> float | None:
    if PLAIN[mark].fullmatch(cell):
        return float(cell.replace(",", "."))
    bare = cell.replace("\u2212", "-").removesuffix("%")
    exact = NumberStyle((mark,)).read(bare)
    return None if exact is None else float(exact / 100 if cell.endswith("%") else exact)
