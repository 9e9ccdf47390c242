"""`calib diff`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import click

from calib.core.calibration_file import read_calibration
from calib.report.difference import compare
from calib.report.difference_table import difference_table
from calib.report.locate import calibration_file


@click.command("diff")
@click.argument("a", type=click.Path(path_type=Path))
@click.argument("b", type=click.Path(path_type=Path))
@click.option("--target", metavar="NAME", help="The target, where a folder holds several.")
@click.option(
    "--exit-code",
    is_flag=True,
    help="Exit 1 when a parameter differs, changes status or is on one side only.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
def command(a: Path, b: Path, target: str | None, exit_code: bool, as_json: bool) -> None:
    """Compare two calibrations, with their intervals.

    A and B are each a calibration.json, a target's folder or an output folder.
    """
    a, b = calibration_file(a, target), calibration_file(b, target)
    difference = compare(read_calibration(a), read_calibration(b))
    if as_json:
        click.echo(json.dumps({"a": str(a), "b": str(b), **asdict(difference)}, indent=1))
    else:
        click.echo(difference_table(difference, str(a), str(b), colour=sys.stdout.isatty()))
    if exit_code and not difference.same:
        raise SystemExit(1)
