"""Writes the comparison of some calibrations: a page, a CSV file and a JSON file."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from calib.core.calibration_file import FILE_NAME, read_calibration
from calib.core.errors import BadInput
from calib.core.keeping import write_outputs
from calib.fleet.exports import as_csv, as_json
from calib.fleet.rates import Rates
from calib.fleet.summary import summarised
from calib.fleet.table import Table, tabulate
from calib.report.locate import calibration_files

STEM = "comparison"


def comparison_of(places: Sequence[Path], rates: Rates, grid: float | None, only: Sequence[str]) -> Table:
    files = dict.fromkeys(file.resolve() for place in places for file in calibration_files(place))
    return tabulate([summarised(read_calibration(file), str(file)) for file in files], rates, grid, only)


def write_comparison(table: Table, out: Path) -> list[Path]:
    from calib.fleet.page import as_page

    writers = {"html": as_page, "csv": as_csv, "json": as_json}
    texts = {f"{STEM}.{suffix}": write(table) for suffix, write in writers.items()}
    write_outputs(out, texts)
    return [out / name for name in texts]


def compare_targets(names: Iterable[str], out: Path) -> list[Path]:
    machines = []
    for file in (out / name / FILE_NAME for name in names):
        with suppress(BadInput):  # it has not been built
            machines.append(summarised(read_calibration(file), str(file)))
    return write_comparison(tabulate(machines, Rates(), None), out) if machines else []
