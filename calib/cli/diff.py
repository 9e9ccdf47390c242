"""`calib diff`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from calib.cli.examples import examples
from calib.cli.options import PATH, NumberRange, globs_option, json_option
from calib.core.calibration_file import read_calibration
from calib.report.difference import compare, difference_table, drift
from calib.report.locate import calibration_file
from calib.report.terminal import visible


@click.command(
    "diff",
    epilog=examples(
        "calib diff baseline/host outputs/host", "calib diff baseline outputs --target host --drift 10"
    ),
)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--target", metavar="NAME", help="The target, where a folder holds several.")
@click.option(
    "--exit-code",
    is_flag=True,
    help="Exit 1 when a parameter differs, changes status or is on one side only.",
)
@click.option(
    "--drift",
    "percent",
    type=NumberRange(0, 1e6),
    metavar="PERCENT",
    help="Exit 1 when a value has left its interval and moved by more than this, or a required one has gone.",
)
@globs_option("--watch", text="Hold only these to --drift.")
@json_option("Print the comparison as JSON.")
def command(
    a: Path,
    b: Path,
    target: str | None,
    exit_code: bool,
    percent: float | None,
    watch: tuple[str, ...],
    as_json: bool,
) -> None:
    """Compare two calibrations, with their intervals.

    A and B are each a calibration.json, a target's folder or an output folder.
    """
    if watch and percent is None:
        raise click.UsageError("--watch needs --drift")
    a, b = calibration_file(a, target), calibration_file(b, target)
    before, after = read_calibration(a), read_calibration(b)
    difference = compare(before, after)
    drifted = [] if percent is None else drift(before, after, percent / 100, watch)
    if as_json:
        click.echo(json.dumps({"a": str(a), "b": str(b), **asdict(difference), "drift": drifted}, indent=1))
    else:
        click.echo(difference_table(difference, str(a), str(b)))
    for line in drifted:
        click.echo(f"drift: {visible(line)}", err=True)
    if drifted or (exit_code and not difference.same):
        raise SystemExit(1)
