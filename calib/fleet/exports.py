"""A comparison as CSV, as JSON and for a terminal."""

import csv
import io
import json

from calib.core.records import to_json
from calib.fleet.table import Cell, Column, Table
from calib.report.terminal import Pen
from calib.report.wording import amount, number

FORMAT = 1
ABOUT = ("label", "target", "kind", "arch", "device", "date", "compiler", "simulated", "place")
MARKS = {"measured": "", "reported": " r", "derived": " d", "assumed": " a", "simulated": " s"}
MOST_ROWS_AS_COLUMNS = 5


def as_json(table: Table) -> str:
    machines = []
    for machine, row in zip(table.machines, table.cells, strict=True):
        held = [(each, {**to_json(row[each]), "unit": each.unit}) for each in table.columns if each in row]
        machines.append(
            {
                **{key: getattr(machine, key) for key in ABOUT},
                "parameters": {column.name: cell for column, cell in held if "basis" not in cell},
                "costs": {column.name: cell for column, cell in held if "basis" in cell},
            }
        )
    return (
        json.dumps({"format": FORMAT, "machines": machines, "notes": table.notes}, ensure_ascii=False) + "\n"
    )


def as_csv(table: Table) -> str:
    """A row for each value, so that none is parted from its status."""
    written = io.StringIO()
    writer = csv.writer(written, lineterminator="\n")
    writer.writerow(
        (
            "machine",
            "device",
            "date",
            "parameter",
            "status",
            "value",
            "low",
            "high",
            "unit",
            "basis",
            "format",
        )
    )
    for machine, row in zip(table.machines, table.cells, strict=True):
        about = [_text(each) for each in (machine.label, machine.device, machine.date)]
        for column, cell in ((each, row[each]) for each in table.columns if each in row):
            numbers = (cell.value, *(cell.interval or (None, None)))
            writer.writerow(
                (
                    *about,
                    _text(column.name),
                    cell.status,
                    *numbers,
                    _text(column.unit),
                    _text(cell.basis),
                    FORMAT,
                )
            )
    return written.getvalue()


def as_text(table: Table, colour: bool) -> str:
    """A few machines are columns, and many are rows."""
    head = ["", *(column.name for column in table.leading)]
    rows = [head] + [
        [
            machine.label + " (simulated)" * machine.simulated,
            *(_marked(row.get(each), each) for each in table.leading),
        ]
        for machine, row in zip(table.machines, table.cells, strict=True)
    ]
    if len(table.machines) <= MOST_ROWS_AS_COLUMNS:
        rows = [list(each) for each in zip(*rows, strict=True)]
    legend = "unmarked: measured; " + ", ".join(
        f"{mark.strip()}: {name}" for name, mark in MARKS.items() if mark
    )
    return "\n".join([*Pen(colour).columns(rows), "", legend])


def shown(cell: Cell, column: Column) -> str:
    """Only a size names its unit."""
    if cell.value is None:
        return cell.status.replace("_", " ")
    return amount(cell.value, "B") if column.unit == "B" else number(cell.value)


def _marked(cell: Cell | None, column: Column) -> str:
    if cell is None or cell.value is None:
        return shown(cell, column) if cell else "-"
    return amount(cell.value, column.unit) + MARKS.get(cell.status, "")


def _text(cell: str) -> str:
    """A spreadsheet would run it as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
