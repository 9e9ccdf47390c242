"""Reads a set from a CSV file: a row for each member."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from calib.audit import cells
from calib.audit.columns import TIME_UNITS, outcomes_among, roles_of
from calib.audit.points import Floats, LeftOut, Points, Texts
from calib.audit.private import member_names
from calib.audit.rows import rows_of_numbers, sheet_in, summing_rows
from calib.audit.settings import Settings, column_key, matches
from calib.core.errors import BadInput
from calib.core.files import decode_text
from calib.counters.spreadsheet import MOST_TITLE_ROWS, Sheet

WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")


def read_table(path: Path, settings: Settings) -> Points:
    name = str(path)
    sheet, doubts = sheet_in(decode_text(path.read_bytes()), name, settings)
    rows, left_out = rows_of_numbers(sheet, name)
    keys, lines = [column_key(title) for title in sheet.header], list(rows)
    for key, count in Counter(filter(None, keys)).items():
        if count > 1 and not matches(key, settings.ignored):
            raise BadInput(f"{name} has {count} columns called {key!r}", "rename one, or --ignore them")
    table = dict(zip(keys, zip(*rows.values(), strict=True), strict=True))
    roles = roles_of(table, settings, name)
    wanted = [key for key in roles.rest if matches(key, settings.features or ["*"])]
    features = [key for key in wanted if cells.holds_numbers(table[key])]
    numeric = {key: table[key] for key in (*features, *roles.timings.values())}
    mark = settings.decimal or cells.decimal_mark(numeric.values(), lines, sheet.separator, name)
    values = {key: cells.numbers(column, lines, mark, name, key) for key, column in numeric.items()}
    _require_one_unit(sheet, [keys.index(key) for key in roles.timings.values()], lines[0], name)
    sums = summing_rows(rows.values(), list(values.values()))
    is_member = ~np.isin(np.arange(len(rows)), sums)
    left_out += [LeftOut(f"line {lines[at]}", "its numbers sum up the rows above") for at in sums]
    timings = {choice: values[key] for choice, key in roles.timings.items() if len(roles.timings) > 1}
    for key in roles.timings.values() if timings else ():
        if len(wrong := np.flatnonzero((values[key] <= 0) & is_member)):
            raise BadInput(
                f"{name}:{lines[wrong[0]]}: the time in the column {key!r} is not above zero",
                "leave the cell empty for a run that failed, or name the columns of times with --timing",
            )
    texts = defaultdict(lambda: ("",) * len(rows), {role: table[key] for role, key in roles.texts.items()})
    labels, label_notes = _labels(texts["label"], roles.timings, timings, settings)
    points = Points(
        "table",
        members=np.array(member_names(texts["name"]), object),
        features={key: values[key] for key in features},
        labels=labels,
        groups=_tidied(texts["group"]),
        origins=np.array(["" if each.isdigit() else each for each in texts["name"]], object),
        timings=timings,
    ).only(is_member)
    outcomes = outcomes_among(points, {column_key(title) for title in settings.features})
    notes = [f"the column {key!r} holds text, and is no feature" for key in wanted if key not in features]
    notes += ["a column with no title is no feature"] if any(table.get("", ())) else []
    notes += [*doubts, *(f"the column {key!r} is no feature: {why}" for key, why in outcomes.items())]
    used = {*numeric, *roles.texts.values()} - outcomes.keys()
    columns: dict[str, tuple[str, ...]] = {role: (key,) for role, key in roles.texts.items()}
    columns["timing"] = tuple(roles.timings.values())
    columns["unused"] = tuple(key for key in keys if key and key not in used)
    kept = {key: column for key, column in points.features.items() if key in used}
    return replace(
        points, features=kept, columns=columns, left_out=tuple(left_out), notes=(*notes, *label_notes)
    )


def _labels(
    column: Sequence[str], timed: Mapping[str, str], timings: Mapping[str, Floats], settings: Settings
) -> tuple[Texts, list[str]]:
    """A row with none takes its fastest choice. `timed` has each choice's column. With notes on both."""
    choices, notes = {key: choice for choice, key in timed.items()}, []
    labels = np.array([choices.get(label, label) for label in _tidied(column)], object)
    if len(timed) == 1:
        notes = [
            f"{key!r} is the only timing, so it offers no choice; it is no feature either" for key in choices
        ]
    if not timings:
        return labels, notes
    if not settings.timings and not set(timings) <= {*labels, "cpu", "gpu"}:
        notes.append(f"{list(choices)} are taken for rival choices' times; --timing decides")
    times = np.column_stack(list(timings.values()))
    is_clear = (times == times.min(axis=1, keepdims=True)).sum(axis=1) == 1  # no tie, and no missing time
    fastest = np.where(is_clear, np.array(list(timings), object)[times.argmin(axis=1)], "")
    if slower := np.count_nonzero(np.isin(labels, list(timings)) & is_clear & (labels != fastest)):
        notes.append(f"the label is not the fastest choice in {slower:,} of its rows; the label is used")
    return np.where(labels != "", labels, fastest) if set(labels) <= {"", *timings} else labels, notes


def _require_one_unit(sheet: Sheet, timed: Sequence[int], first_member: int, name: str) -> None:
    for line, row in sheet.rows[:MOST_TITLE_ROWS]:
        units = {column_key(row[at]).strip("()[]") for at in timed} & TIME_UNITS
        if line < first_member and len(units) > 1:
            raise BadInput(f"{name}:{line}: the timings differ in unit, {sorted(units)}", "convert them")


def _tidied(column: Sequence[str]) -> Texts:
    """`GPU` is `gpu`, and `1.0` is `1`. `none` may well be a label."""

    def tidy(cell: str) -> str:
        if cells.is_missing(cell) and cell.casefold() != "none":
            return ""
        return whole[1] if (whole := WHOLE.fullmatch(cell)) else column_key(cell)

    spellings = {cell: tidy(cell) for cell in set(column)}
    return np.array([spellings[cell] for cell in column], object)
