"""`calib build`."""

import json
import sys
from pathlib import Path

import click

from calib.build.catalogue import read_spec
from calib.build.pipeline import Options, Outcome, build, require_fills
from calib.build.publish import REPORT
from calib.cli.progress_bar import progress_on_terminal
from calib.core.calibration_file import FILE_NAME, calibration_text
from calib.report.table import results_table
from calib.report.terminal import visible
from calib.report.wording import spent_text

out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="outputs",
    show_default=True,
    metavar="DIR",
    help="Each target gets a folder here.",
)
model_option = click.option(
    "--model",
    default="",
    metavar="NAME",
    help="The model at OPENAI_BASE_URL that writes fills. Otherwise the spec's, or CALIB_MODEL.",
)


@click.command("build")
@click.argument("spec_file", metavar="SPEC", type=click.Path(path_type=Path))
@out_option
@click.option(
    "--target", "targets", multiple=True, metavar="NAME", help="Build this target only. May be repeated."
)
@click.option(
    "--only",
    multiple=True,
    metavar="GLOB",
    help="Measure the matching parameters and what they depend on. May be repeated.",
)
@click.option("--no-run", is_flag=True, help="Stop after the code stage.")
@click.option(
    "--from",
    "raw",
    type=click.Path(path_type=Path),
    metavar="RAW",
    help="Run nothing, and conclude from the raw/ of a packed run.",
)
@click.option("--force", is_flag=True, help="Measure again, whatever earlier builds found.")
@click.option("--strict", is_flag=True, help="Let the rejection of an optional measurement fail the build.")
@model_option
@click.option(
    "--json", "as_json", is_flag=True, help="Print each target's calibration in place of the table."
)
def command(
    spec_file: Path,
    out: Path,
    targets: tuple[str, ...],
    only: tuple[str, ...],
    no_run: bool,
    raw: Path | None,
    force: bool,
    strict: bool,
    model: str,
    as_json: bool,
) -> None:
    """Measure, validate and emit what a spec asks for."""
    spec = read_spec(spec_file)
    for warning in spec.warnings:
        click.echo(warning, err=True)
    outcomes, options = [], Options(out, targets, only, not no_run, force, strict, raw, model=model)
    with progress_on_terminal() as progress:
        for outcome in build(spec, options, progress):
            progress.clear()
            outcomes.append(outcome)
            if not as_json:
                click.echo(results_table(outcome.calibration, colour=sys.stdout.isatty()))
            summarise(outcome)
    if as_json:
        documents = {
            each.calibration.target.name: json.loads(calibration_text(each.calibration)) for each in outcomes
        }
        click.echo(json.dumps({"targets": documents}))
    require_fills(outcomes)
    if any(outcome.failures for outcome in outcomes):
        raise SystemExit(1)


def summarise(outcome: Outcome) -> None:
    if outcome.spent.seconds:
        click.echo(f"the model took {spent_text(outcome.spent)}", err=True)
    for warning in outcome.warnings:
        click.echo(f"warning: {visible(warning)}", err=True)
    for failure in outcome.failures:
        click.echo(f"error: {failure}", err=True)
    for path in (outcome.folder / FILE_NAME, outcome.folder / REPORT, *outcome.emitted):
        click.echo(f"wrote {path}", err=True)
