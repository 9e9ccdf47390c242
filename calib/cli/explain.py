"""`calib explain`."""

import json
import sys
from pathlib import Path

import click

from calib.cli.examples import examples
from calib.report.explanation import explanation, explanation_json
from calib.report.locate import DEFAULT_OUT, locate


@click.command(
    "explain", epilog=examples("calib explain l1d_latency", "calib explain big.l2_size --out results")
)
@click.argument("name")
@click.argument("place", metavar="[FILE_OR_FOLDER]", required=False)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help=f"The build's output folder.  [default: {DEFAULT_OUT}]",
)
@click.option("--target", metavar="NAME", help="The target, where the folder holds several.")
@click.option("--json", "as_json", is_flag=True, help="Print the evidence as JSON.")
def command(name: str, place: str | None, out: Path | None, target: str | None, as_json: bool) -> None:
    """Show one parameter's verdicts, tries, samples and listing.

    NAME may be TARGET.NAME. FILE_OR_FOLDER is a calibration.json, a target's folder or an output folder,
    and may come first.
    """
    located = locate(name, place, out, target)
    if as_json:
        click.echo(json.dumps(explanation_json(located), indent=1))
    else:
        click.echo(explanation(located, colour=sys.stdout.isatty()))
