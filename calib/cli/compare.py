"""`calib compare`."""

from pathlib import Path

import click

from calib.cli.examples import examples
from calib.cli.options import PATH, NumberRange, folder_option, globs_option, json_option
from calib.cli.output import tell
from calib.fleet.rates import Rates, read_rates


@click.command(
    "compare",
    epilog=examples(
        "calib compare outputs last-year/outputs", "calib compare outputs --prices prices.csv --grid 380"
    ),
)
@click.argument("places", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=PATH)
@folder_option("Where comparison.html, .csv and .json go.")
@click.option(
    "--prices",
    type=PATH,
    metavar="FILE",
    help="A CSV file with the columns name, and any of region, price, watts and grid.",
)
@click.option(
    "--grid", type=NumberRange(0, 1e6), metavar="G/KWH", help="Grams of CO2 for each kilowatt-hour."
)
@globs_option("--only", text="Only the matching parameters.")
@json_option("Print the comparison as JSON.")
def command(
    places: tuple[Path, ...],
    out: Path,
    prices: Path | None,
    grid: float | None,
    only: tuple[str, ...],
    as_json: bool,
) -> None:
    """Set any number of calibrations side by side, with their cost.

    Each is a calibration.json, a target's folder, or an output folder with all of its targets.
    """
    from calib.fleet import comparing

    table = comparing.comparison_of(places, read_rates(prices) if prices else Rates(), grid, only)
    written = comparing.write_comparison(table, out)
    click.echo(comparing.as_json(table).rstrip() if as_json else comparing.as_text(table))
    tell(table.notes, written)
