"""Finds the rows at a table's foot that sum up the others, though `sum` may be a benchmark's name."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from calib.audit.points import Floats

TITLES = re.compile(
    r"((arith|geo|harm)\w*\.? ?|[agh])?mean|avg|median|sum|min(imum)?|max(imum)?|std?\.? ?(dev)?"
    r"|summe|gesamt\w*|ergebnis|mittelwert|durchschnitt|somme|moyenne|suma|promedio|somma|totale|media",
    re.IGNORECASE,
)
MOST_ROWS = 12
ROUNDING = 0.05
TOTALS = (np.sum, np.mean)
STATISTICS = (
    *TOTALS,
    np.median,
    np.min,
    np.max,
    np.std,
    partial(np.std, ddof=1),
    lambda values: np.exp(np.log(values).mean()),
    lambda values: 1 / (1 / values).mean(),
)


def summing_rows(titles: Sequence[str], columns: Sequence[Floats]) -> list[int]:
    """`titles` has each row's first text. A row's numbers must bear its title out."""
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
