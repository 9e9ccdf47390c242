"""`calib build`."""

import json
from pathlib import Path

import click

from calib.cli.examples import examples
from calib.cli.options import (
    PATH,
    Command,
    NumberRange,
    globs_option,
    json_option,
    out_option,
    spec_argument,
    targets_option,
)
from calib.cli.output import checked_spec, tell
from calib.cli.progress_bar import progress_on_terminal
from calib.core.calibration_file import FILE_NAME, calibration_text
from calib.core.protocols.place import Host
from calib.pipeline.build import build, require_fills
from calib.pipeline.options import Options
from calib.pipeline.outcome import Outcome
from calib.pipeline.publish import REPORT
from calib.pipeline.remote.budget import RemoteLimits
from calib.pipeline.remote.stage import TargetsLost
from calib.places.local.process import LocalHost
from calib.report.table import results_table
from calib.report.wording import spent_text

model_option = click.option(
    "--model",
    default="",
    metavar="NAME",
    help="The model at OPENAI_BASE_URL that writes fills. Otherwise the spec's, or CALIB_MODEL.",
)


def remote_options(command: Command) -> Command:
    """Gives it `jobs`, `budget` and `yes`, for `limits_of`."""
    for option in (
        click.option("--yes", is_flag=True, help="Start what the plan shows without asking. Needs --budget."),
        click.option(
            "--budget",
            type=NumberRange(0, 1e9),
            metavar="DOLLARS",
            help="Start nothing on AWS if the build could cost more.",
        ),
        click.option(
            "--jobs",
            type=click.IntRange(1, 1000),
            default=RemoteLimits.jobs,
            show_default=True,
            metavar="N",
            help="How many remote targets run at once.",
        ),
    ):
        command = option(command)
    return command


def host() -> Host:
    """A program that calls a command may give its own, as click's `obj`."""
    return click.get_current_context().obj or LocalHost()


def limits_of(jobs: int, budget: float | None, yes: bool) -> RemoteLimits:
    if yes and budget is None:
        raise click.UsageError("--yes needs a --budget")
    return RemoteLimits(jobs, budget, yes)


@click.command(
    "build",
    epilog=examples(
        "calib build calib.cal",
        "calib build calib.cal --only 'l1d_*' --out results",
        "calib build calib.cal --from bundle/raw",
    ),
)
@spec_argument
@out_option
@targets_option("Build")
@globs_option("--only", text="Measure the matching parameters and what they depend on.")
@click.option("--no-run", is_flag=True, help="Stop after the code stage.")
@click.option(
    "--from",
    "raw",
    type=PATH,
    metavar="RAW",
    help="Run nothing, and conclude from the raw/ of a packed run.",
)
@click.option("--force", is_flag=True, help="Measure again, whatever earlier builds found.")
@click.option("--strict", is_flag=True, help="Let the rejection of an optional measurement fail the build.")
@model_option
@remote_options
@json_option("Print each target's calibration in place of the table.")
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
    jobs: int,
    budget: float | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Measure, validate and emit what a spec asks for."""
    spec = checked_spec(spec_file)
    options = Options(
        out,
        targets,
        only,
        not no_run,
        force,
        strict,
        raw,
        model=model,
        limits=limits_of(jobs, budget, yes),
        host=host(),
    )
    unfilled: list[str] = []
    documents, failed, lost = {}, False, None
    with progress_on_terminal() as progress:
        try:
            for outcome in build(spec, options, progress):
                progress.clear()
                unfilled += outcome.unfilled
                failed |= bool(outcome.failures)
                if as_json:
                    documents[outcome.calibration.target.name] = json.loads(
                        calibration_text(outcome.calibration)
                    )
                else:
                    click.echo(results_table(outcome.calibration))
                summarise(outcome)
        except TargetsLost as error:
            lost = error
    if not no_run and len(spec.targets) > 1 and any(target.is_remote for target in spec.targets):
        from calib.fleet.comparing import compare_targets

        # What a lost target gave earlier is left out.
        names = [target.name for target in spec.targets if not (lost and target.name in lost.names)]
        tell(written=compare_targets(names, out))
    if as_json:
        click.echo(json.dumps({"targets": documents, **({"lost": lost.names} if lost else {})}))
    if lost:
        click.echo(lost.render(), err=True)
    require_fills(unfilled)
    raise SystemExit(lost.exit_status if lost else int(failed))


def summarise(outcome: Outcome) -> None:
    if outcome.spent.seconds:
        click.echo(f"the model took {spent_text(outcome.spent)}", err=True)
    tell(outcome.warnings)
    for failure in outcome.failures:
        click.echo(f"error: {failure}", err=True)
    tell(written=(outcome.folder / FILE_NAME, outcome.folder / REPORT, *outcome.emitted))
