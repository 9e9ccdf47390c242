"""`calib compare`."""

import math
import sys
from pathlib import Path

import click

from calib.cli.examples import examples
from calib.fleet import exports
from calib.fleet.comparing import comparison_of, write_comparison
from calib.fleet.rates import Rates, read_rates
from calib.report.terminal import visible


@click.command(
    "compare",
    epilog=examples(
        "calib compare outputs last-year/outputs", "calib compare outputs --prices prices.csv --grid 380"
    ),
)
@click.argument(
    "places", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="outputs",
    show_default=True,
    metavar="DIR",
    help="Where comparison.html, .csv and .json go.",
)
@click.option(
    "--prices",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A CSV file with the columns name, and any of region, price, watts and grid.",
)
@click.option(
    "--grid", type=click.FloatRange(0, 1e6), metavar="G/KWH", help="Grams of CO2 for each kilowatt-hour."
)
@click.option("--only", multiple=True, metavar="GLOB", help="Only the matching parameters. May be repeated.")
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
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
    if grid is not None and math.isnan(grid):
        raise click.BadParameter("it is not a number", param_hint="--grid")
    table = comparison_of(places, read_rates(prices) if prices else Rates(), grid, only)
    written = write_comparison(table, out)
    click.echo(exports.as_json(table).rstrip() if as_json else exports.as_text(table, sys.stdout.isatty()))
    for note in table.notes:
        click.echo(f"warning: {visible(note)}", err=True)
    for path in written:
        click.echo(f"wrote {path}", err=True)
