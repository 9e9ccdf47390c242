"""Writes the comparison of some calibrations: as a page, as CSV, as JSON and for a terminal."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from calib.core.calibration_file import FILE_NAME, read_calibration
from calib.core.errors import BadInput
from calib.core.keeping import write_outputs
from calib.fleet.overlays import overlays
from calib.fleet.rates import Rates
from calib.fleet.summary import summarised
from calib.fleet.table import Table, tabulate
from calib.report.difference import Side
from calib.report.locate import calibration_files
from calib.report.page import template_in
from calib.report.terminal import columns, paragraphs
from calib.report.wording import amount, number, status_name

FORMAT = 1
ABOUT = ("label", "target", "kind", "arch", "device", "date", "compiler", "simulated", "place")
CSV_TITLES = ("machine", "device", "date", "parameter", "status", "value", "low", "high", "unit", "basis")
MARKS = {"reported": "r", "derived": "d", "assumed": "a", "simulated": "s"}
MOST_ROWS_AS_COLUMNS = 5


def comparison_of(places: Sequence[Path], rates: Rates, grid: float | None, only: Sequence[str]) -> Table:
    files = dict.fromkeys(file.resolve() for place in places for file in calibration_files(place))
    return tabulate([summarised(read_calibration(file), str(file)) for file in files], rates, grid, only)


def compare_targets(names: Iterable[str], out: Path) -> list[Path]:
    machines = []
    for file in (out / name / FILE_NAME for name in names):
        with suppress(BadInput):  # it has not been built
            machines.append(summarised(read_calibration(file), str(file)))
    return write_comparison(tabulate(machines, Rates()), out) if machines else []


def write_comparison(table: Table, out: Path) -> list[Path]:
    writers = {"html": _as_page, "csv": _as_csv, "json": as_json}
    texts = {f"comparison.{suffix}": write(table) for suffix, write in writers.items()}
    write_outputs(out, texts)
    return [out / name for name in texts]


def as_json(table: Table) -> str:
    machines = []
    for machine, row in zip(table.machines, table.cells, strict=True):
        cells = [(each.name, asdict(row[each])) for each in table.columns if each in row]
        parameters = {name: cell for name, cell in cells if "basis" not in cell}
        costs = {name: cell for name, cell in cells if "basis" in cell}
        machines.append(
            {key: getattr(machine, key) for key in ABOUT} | {"parameters": parameters, "costs": costs}
        )
    document = {"format": FORMAT, "machines": machines, "notes": table.notes}
    return json.dumps(document, ensure_ascii=False) + "\n"


def as_text(table: Table) -> str:
    """A few machines are columns, and many are rows."""
    rows = [["", *(column.name for column in table.leading)]]
    for machine, row in zip(table.machines, table.cells, strict=True):
        label = machine.label + " (simulated)" * machine.simulated
        rows.append([label, *(_marked(row[each]) if each in row else "-" for each in table.leading)])
    if len(table.machines) <= MOST_ROWS_AS_COLUMNS:
        rows = [list(each) for each in zip(*rows, strict=True)]
    legend = ", ".join(f"{mark}: {status}" for status, mark in MARKS.items())
    return paragraphs(columns(rows), [f"unmarked: measured; {legend}"])


def _marked(cell: Side) -> str:
    if cell.value is None:
        return status_name(cell.status)
    return f"{amount(cell.value, cell.unit)} {MARKS.get(cell.status, '')}".rstrip()


def _as_page(table: Table) -> str:
    template = template_in(Path(__file__).with_name("templates"), "comparison.html.j2")
    ordered = list(dict.fromkeys([*table.leading, *table.columns]))
    return template.render(table=table, columns=ordered, charts=overlays(table.machines), shown=_shown)


def _shown(cell: Side) -> str:
    """The column's title has the unit, so only a size names its own."""
    if cell.value is None:
        return status_name(cell.status)
    return amount(cell.value, "B") if cell.unit == "B" else number(cell.value)


def _as_csv(table: Table) -> str:
    """A row for each value, so that none is parted from its status."""
    written = io.StringIO()
    writer = csv.writer(written, lineterminator="\n")
    writer.writerow((*CSV_TITLES, "format"))
    for machine, row in zip(table.machines, table.cells, strict=True):
        for column, cell in ((each, row[each]) for each in table.columns if each in row):
            about = map(_text, (machine.label, machine.device, machine.date, column.name, cell.status))
            numbers, basis = (cell.value, *(cell.interval or (None, None))), getattr(cell, "basis", "")
            writer.writerow((*about, *numbers, _text(cell.unit), _text(basis), FORMAT))
    return written.getvalue()


def _text(cell: str) -> str:
    """A spreadsheet would run it as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
