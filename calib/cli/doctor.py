"""`calib doctor`."""

import json
from dataclasses import asdict

import click

from calib.cli.examples import examples
from calib.cli.options import json_option
from calib.clone.tracer.building import tracing_ability
from calib.core.errors import MissingTool
from calib.onboarding.diagnosis import diagnose


@click.command("doctor", epilog=examples("calib doctor"))
@json_option("Print the findings as JSON.")
def command(as_json: bool) -> None:
    """Say what this machine can do, and how to get the rest."""
    abilities = [*diagnose(), tracing_ability()]
    if as_json:
        click.echo(json.dumps([asdict(ability) for ability in abilities], indent=1))
    for ability in () if as_json else abilities:
        mark = click.style("yes", fg="green") if ability.present else click.style("no ", fg="yellow")
        click.echo(f"{mark}  {ability.name:17} {ability.detail}")
        if ability.remedy:
            click.echo(f"{'':22} to get it: {ability.remedy}")
    if any(ability.needed and not ability.present for ability in abilities):
        raise SystemExit(MissingTool.exit_status)
