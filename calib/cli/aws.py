"""`calib aws`."""

import json
import sys

import click

from calib.cli.examples import examples
from calib.core.errors import BadInput, CalibError, MissingTool
from calib.core.records import to_json
from calib.places.aws.clients import Account
from calib.places.aws.leftovers import find, remove
from calib.report.terminal import columns, visible


@click.command("aws", epilog=examples("calib aws", "calib aws --region us-east-1 --remove"))
@click.option(
    "--region", "regions", multiple=True, metavar="REGION", help="Look only there. May be repeated."
)
@click.option("--profile", default="", metavar="NAME", help="The profile of your AWS configuration.")
@click.option("--remove", "removes", is_flag=True, help="End the instances, and delete the buckets.")
@click.option("--yes", is_flag=True, help="Remove without asking.")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def command(regions: tuple[str, ...], profile: str, removes: bool, yes: bool, as_json: bool) -> None:
    """List, or remove, all that calib has made in an AWS account.

    That includes the jobs of others who share the account, and results that no build has fetched yet.
    """
    account = Account(profile)
    found, faults = find(account, regions)
    if as_json:
        click.echo(json.dumps({"found": to_json(found)}))
    elif found or not faults:
        rows = [(each.region, each.kind, each.id, each.about) for each in found]
        click.echo("\n".join(columns(rows)) or "calib has nothing there")
    if removes and found:
        if not (yes or (sys.stdin.isatty() and click.confirm("Remove them?", err=True))):
            raise BadInput("nothing was removed, for want of consent", "give it with --yes")
        for each in found:
            try:
                remove(account, each)
                click.echo(f"removed {each.id}", err=True)
            except CalibError as error:
                faults.append(f"{each.id}: {error.cause}")
    if faults:
        raise MissingTool("\nerror: ".join(map(visible, faults)))
