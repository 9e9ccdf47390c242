"""`calib explain`."""

import json
from pathlib import Path

import click

from calib.cli.examples import examples
from calib.cli.options import folder_option, json_option
from calib.report.explanation import DEFAULT_OUT, explanation, explanation_json, locate


@click.command(
    "explain", epilog=examples("calib explain l1d_latency", "calib explain big.l2_size --out results")
)
@click.argument("name")
@click.argument("place", metavar="[FILE_OR_FOLDER]", required=False)
@folder_option(f"The build's output folder.  [default: {DEFAULT_OUT}]", default=None)
@click.option("--target", metavar="NAME", help="The target, where the folder holds several.")
@json_option("Print the evidence as JSON.")
def command(name: str, place: str | None, out: Path | None, target: str | None, as_json: bool) -> None:
    """Show one parameter's verdicts, tries, samples and listing.

    NAME may be TARGET.NAME. FILE_OR_FOLDER is a calibration.json, a target's folder or an output folder,
    and may come first.
    """
    located = locate(name, place, out, target)
    click.echo(json.dumps(explanation_json(located), indent=1) if as_json else explanation(located))
