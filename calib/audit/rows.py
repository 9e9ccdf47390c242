"""Tells a table's members from its other rows: titles, the header, units, footnotes and totals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from statistics import median_low

import numpy as np

from calib.audit.cells import is_missing, is_number
from calib.audit.columns import likeness_to_titles
from calib.audit.points import Floats, LeftOut
from calib.audit.settings import Settings, column_key
from calib.core.errors import BadInput
from calib.counters.spreadsheet import (
    MOST_TITLE_ROWS,
    SEPARATORS,
    Sheet,
    lines_of,
    read_sheet,
    split_line,
    trimmed,
)

WANTED = "a row of column names, none of them a number, above rows of numbers"
LINES_LOOKED_AT = 200
SUMMING_UP = re.compile(r"((grand |sub)?totals?|average):?", re.IGNORECASE)
# Any of these may also be a benchmark's name.
TITLES = re.compile(
    r"((arith|geo|harm)\w*\.? ?|[agh])?mean|avg|median|sum|min(imum)?|max(imum)?|std?\.? ?(dev)?"
    r"|summe|gesamt\w*|ergebnis|mittelwert|durchschnitt|somme|moyenne|suma|promedio|somma|totale|media",
    re.IGNORECASE,
)
MOST_ROWS = 12
ROUNDING = 0.05
TOTALS = (np.sum, np.mean)
MEANS = (lambda values: np.exp(np.log(values).mean()), lambda values: 1 / (1 / values).mean())
STATISTICS = (*TOTALS, *MEANS, np.median, np.min, np.max, np.std, partial(np.std, ddof=1))


def sheet_in(text: str, name: str, settings: Settings) -> tuple[Sheet, list[str]]:
    """With any doubt about its header, which is the row with most titles and no number, above numbers."""
    lines, named = lines_of(text)[:LINES_LOOKED_AT], {*settings.timings, *settings.features}
    found = [each for separator in SEPARATORS for each in _possible_headers(lines, separator, named)]
    header = max(found)[1] if found else None
    sheet = read_sheet(text, name, lambda row: list(row) == header, WANTED)
    top = [trimmed(split_line(line, sheet.separator)) for line in text.split("\n", MOST_TITLE_ROWS)[:-1]]
    at = top.index(header) if header in top else 0
    if at and len(top[at - 1]) == len(sheet.header) and all(top[at - 1]):
        return sheet, [f"line {at + 1} is taken for the header; remove it if line {at} is the header"]
    return sheet, []


def _possible_headers(
    lines: Sequence[str], separator: str, named: set[str]
) -> Iterator[tuple[tuple[int, ...], list[str]]]:
    split = (split_line(line, separator) for line in lines)
    rows = [(trimmed(cells), len(cells)) for cells in split if trimmed(cells)]
    numeric = [any(is_number(cell) and cell not in named for cell in cells) for cells, _ in rows]
    for at, (cells, _) in enumerate(rows[:MOST_TITLE_ROWS]):
        below = list(compress(rows[at + 1 :], numeric[at + 1 :]))
        if not numeric[at] and below and len(cells) >= median_low(len(each) for each, _ in below):
            fits = len(cells) <= max(width for _, width in below)
            titles = len({cell for cell in cells if not is_missing(cell)})
            yield (fits, titles, -sum(numeric[:at]), likeness_to_titles(cells), at), cells


def rows_of_numbers(sheet: Sheet, name: str) -> tuple[dict[int, Sequence[str]], list[LeftOut]]:
    """By their lines, and the rows that are left out."""
    rows: dict[int, Sequence[str]] = {}
    keys, left_out = [column_key(title) for title in sheet.header], []
    for line, row in sheet.rows:
        if SUMMING_UP.fullmatch(first := next(filter(None, row))):
            left_out.append(LeftOut(f"line {line}", f"it starts with {first!r}, so it sums up other rows"))
        elif tuple(row) == sheet.header:
            continue
        elif any(map(is_number, reversed(row))):
            rows[line] = row
        elif rows and (own := [*map(column_key, row)]) != keys and len(set(own) & set(keys) - {""}) > 1:
            cause = f"{name}:{line}: a second table starts here, with other columns"
            raise BadInput(cause, "give each table a file of its own")
        else:  # a footnote, or a row of units
            left_out.append(LeftOut(f"line {line}", "it holds no number"))
    if not rows:
        raise BadInput(f"{name} has no rows under its header")
    return rows, left_out


def summing_rows(rows: Iterable[Sequence[str]], columns: Sequence[Floats]) -> list[int]:
    """The last rows whose title, or lack of one, says that they sum up the others, and whose numbers do."""
    starts = (next(filter(None, row)) for row in rows)  # a table need not start in the sheet's first column
    titles = ["" if not start[0].isalpha() and is_number(start) else start for start in starts]
    first = len(titles)
    while first > 2 and (not titles[first - 1] or TITLES.fullmatch(titles[first - 1].rstrip(":"))):
        first -= 1
    if len(titles) - first > MOST_ROWS or not titles[0] or not columns:
        return []
    table, found = np.column_stack(columns), []
    members = list(range(first))
    for at in range(first, len(titles)):
        if _sums_up(table[at], table[members], bool(titles[at])):
            found.append(at)
        else:
            members.append(at)
    return found


def _sums_up(row: Floats, above: Floats, is_titled: bool) -> bool:
    given = np.isfinite(row) & np.isfinite(above).any(axis=0)
    columns = [column[np.isfinite(column)] for column in above.T[given]]
    with np.errstate(all="ignore"):
        return bool(columns) and any(
            np.allclose(row[given], [each(column) for column in columns], rtol=ROUNDING, atol=0)
            for each in (STATISTICS if is_titled else TOTALS)
            if min(map(len, columns)) > 1
        )
