"""Reads a set from a CSV file: a row for each member."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from calib.audit import cells
from calib.audit.header import likeliest_header, matches, roles_of, time_units_in
from calib.audit.outcomes import outcomes_among
from calib.audit.points import Floats, LeftOut, Points, Texts
from calib.audit.private import member_names
from calib.audit.settings import Settings, column_key
from calib.audit.totals import summing_rows
from calib.core.errors import BadInput
from calib.core.files import decode_text
from calib.counters.spreadsheet import MOST_TITLE_ROWS, Sheet, read_sheet, split_line, trimmed

WANTED = "a row of column names, none of them a number, above rows of numbers"
SUMMING_UP = re.compile(r"((grand |sub)?totals?|average):?", re.IGNORECASE)
WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")


def read_table(path: Path, settings: Settings) -> Points:
    name, text = str(path), decode_text(path.read_bytes())
    header = likeliest_header(text, settings)
    sheet = read_sheet(text, name, lambda row: list(row) == header, WANTED)
    rows, left_out = _members(sheet, name)
    if not rows:
        raise BadInput(f"{name} has no rows under its header")
    keys, lines = [column_key(title) for title in sheet.header], [line for line, _ in rows]
    for key, count in Counter(filter(None, keys)).items():
        if count > 1 and not matches(key, settings.ignored):
            raise BadInput(f"{name} has {count} columns called {key!r}", "rename one, or --ignore them")
    table = dict(zip(keys, zip(*(row for _, row in rows), strict=True), strict=True))
    roles = roles_of(table, settings, name)
    wanted = [key for key in roles.rest if not settings.features or matches(key, settings.features)]
    features = [key for key in wanted if cells.holds_numbers(table[key])]
    numeric = [*features, *roles.timings.values()]
    mark = settings.decimal or cells.decimal_mark(
        [table[key] for key in numeric], lines, sheet.separator, name
    )
    values = {key: cells.numbers(table[key], lines, mark, name, key) for key in numeric}
    _require_one_unit(sheet, [keys.index(key) for key in roles.timings.values()], lines[0], name)
    titles = [_title(row) for _, row in rows]
    sums = summing_rows(titles, list(values.values()))
    is_member = ~np.isin(np.arange(len(rows)), sums)
    left_out += tuple(LeftOut(f"line {lines[at]}", "its numbers sum up the rows above") for at in sums)
    for key in roles.timings.values() if len(roles.timings) > 1 else ():
        if len(wrong := np.flatnonzero((values[key] <= 0) & is_member)):
            raise BadInput(
                f"{name}:{lines[wrong[0]]}: the time in the column {key!r} is not above zero",
                "leave the cell empty for a run that failed, or name the columns of times with --timing",
            )
    timings = {choice: values[key] for choice, key in roles.timings.items() if len(roles.timings) > 1}

    def texts(role: str) -> Sequence[str]:
        return table[roles.texts[role]] if role in roles.texts else [""] * len(rows)

    labels, fastest = _tidied(texts("label")), _fastest(timings, len(rows))
    spellings = {key: choice for choice, key in roles.timings.items()}
    labels = np.array([spellings.get(label, label) for label in labels], object)
    notes = [f"the column {key!r} holds text, and is no feature" for key in wanted if key not in features]
    notes += ["a column with no title is no feature"] if "" in keys and any(table[""]) else []
    notes += _header_doubts(text, sheet)
    answers = np.where(labels != "", labels, fastest) if set(labels) <= {"", *timings} else labels
    outcomes = outcomes_among(
        {key: values[key][is_member] for key in features if key not in map(column_key, settings.features)},
        answers[is_member],
        {choice: times[is_member] for choice, times in timings.items()},
    )
    notes += [f"the column {key!r} is no feature: {reason}" for key, reason in outcomes.items()]
    used = {*numeric, *roles.texts.values()} - outcomes.keys()
    if len(roles.timings) == 1:
        notes.append(f"{numeric[-1]!r} is the only timing, so it offers no choice; it is no feature either")
    if timings and not settings.timings and not set(timings) <= {*labels, "cpu", "gpu"}:
        notes.append(f"{list(roles.timings.values())} are taken for rival choices' times; --timing decides")
    if slower := np.count_nonzero(np.isin(labels, list(timings)) & (fastest != "") & (labels != fastest)):
        notes.append(f"the label is not the fastest choice in {slower:,} of its rows; the label is used")
    points = Points(
        "table",
        members=np.array(member_names(texts("name")), object),
        features={key: values[key] for key in features if key in used},
        labels=answers,
        groups=_tidied(texts("group")),
        origins=np.array(["" if each.isdigit() else each for each in texts("name")], object),
        timings=timings,
        columns={
            **{role: (key,) for role, key in roles.texts.items()},
            "timing": tuple(roles.timings.values()),
            "unused": tuple(key for key in keys if key and key not in used),
        },
    )
    return replace(points.only(is_member), left_out=left_out, notes=tuple(notes))


def _title(row: Sequence[str]) -> str:
    """A table need not start in the sheet's first column."""
    first = next(filter(None, row), "")
    return "" if not first[:1].isalpha() and cells.is_number(first) else first


def _header_doubts(text: str, sheet: Sheet) -> list[str]:
    rows = [trimmed(split_line(line, sheet.separator)) for line in text.split("\n", MOST_TITLE_ROWS)[:-1]]
    at = rows.index(list(sheet.header)) if list(sheet.header) in rows else 0
    if at and len(rows[at - 1]) == len(sheet.header) and all(rows[at - 1]):
        return [f"line {at + 1} is taken for the header; remove it if line {at} is the header"]
    return []


def _require_one_unit(sheet: Sheet, timed: Sequence[int], first_member: int, name: str) -> None:
    for line, row in sheet.rows[:MOST_TITLE_ROWS]:
        if line < first_member and len(units := time_units_in([row[at] for at in timed])) > 1:
            raise BadInput(f"{name}:{line}: the timings differ in unit, {sorted(units)}", "convert them")


def _members(sheet: Sheet, name: str) -> tuple[list[tuple[int, Sequence[str]]], tuple[LeftOut, ...]]:
    rows: list[tuple[int, Sequence[str]]] = []
    left_out = []
    keys = [column_key(title) for title in sheet.header]
    for line, row in sheet.rows:
        if SUMMING_UP.fullmatch(first := next(filter(None, row))):
            left_out.append(LeftOut(f"line {line}", f"it starts with {first!r}, so it sums up other rows"))
        elif tuple(row) == sheet.header:
            continue
        elif not any(cells.is_number(cell) for cell in reversed(row)):  # a footnote, or a row of units
            own = [column_key(cell) for cell in row]
            if rows and own != keys and len(set(filter(None, own)) & set(keys)) > 1:
                raise BadInput(
                    f"{name}:{line}: a second table starts here, with other columns",
                    "give each table a file of its own",
                )
            left_out.append(LeftOut(f"line {line}", "it holds no number"))
        else:
            rows.append((line, row))
    return rows, tuple(left_out)


def _tidied(column: Sequence[str]) -> Texts:
    """`GPU` is `gpu`, and `1.0` is `1`. `none` may well be a label."""

    def tidy(cell: str) -> str:
        if cells.is_missing(cell) and cell.casefold() != "none":
            return ""
        return whole[1] if (whole := WHOLE.fullmatch(cell)) else column_key(cell)

    spellings = {cell: tidy(cell) for cell in set(column)}
    return np.array([spellings[cell] for cell in column], object)


def _fastest(timings: Mapping[str, Floats], count: int) -> Texts:
    """A tie or a missing time gives no label."""
    if not timings:
        return np.full(count, "", object)
    times = np.column_stack(list(timings.values()))
    is_clear = (times == times.min(axis=1, keepdims=True)).sum(axis=1) == 1
    return np.where(is_clear, np.array(list(timings), object)[times.argmin(axis=1)], "")
