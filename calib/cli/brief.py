"""`calib brief`."""

from pathlib import Path

import click

from calib.agent.brief import TEMPLATES
from calib.agent.store import Store
from calib.cli.examples import examples
from calib.cli.options import out_option
from calib.core.templates import fill
from calib.pipeline.catalogue import read_spec
from calib.pipeline.saved_fills import brief_for, find_question


@click.command(
    "brief",
    short_help="Print what a model would be asked for a measure.",
    epilog=examples("calib brief calib.cal deposit_latency"),
)
@click.argument("spec_file", metavar="SPEC", type=click.Path(path_type=Path))
@click.argument("name")
@out_option
def command(spec_file: Path, name: str, out: Path) -> None:
    """Print what a model would be asked for the measure NAME, and where to save the answer.

    The next build judges the answer. If it fails, the brief then says why. NAME may be TARGET.NAME.
    """
    spec = read_spec(spec_file)
    target, question = find_question(spec, name)
    saving = fill(TEMPLATES, "saving.md", path=Store(spec.path).path(question), spec=spec_file)
    click.echo(brief_for(spec, target, question, out) + saving, nl=False)
