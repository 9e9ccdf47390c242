"""`calib cancel`."""

from pathlib import Path

import click

from calib.cli.examples import examples
from calib.cli.options import out_option
from calib.cli.progress_bar import progress_on_terminal
from calib.core.errors import CalibError
from calib.pipeline.lock import locked
from calib.pipeline.remote.job_record import JobFolder, names_out
from calib.report.terminal import visible


@click.command(
    "cancel",
    short_help="Stop the remote jobs that an interrupted build left.",
    epilog=examples("calib cancel", "calib cancel --out results --target icelake"),
)
@click.argument("targets", metavar="[TARGET...]", nargs=-1)
@out_option
@click.option("--target", "named", multiple=True, metavar="NAME", help="As a TARGET. May be repeated.")
def command(targets: tuple[str, ...], out: Path, named: tuple[str, ...]) -> None:
    """Stop the remote jobs that an interrupted build left running, and remove their files."""
    status = 0
    if not (names := list(dict.fromkeys(targets + named)) or names_out(out)):
        click.echo(f"no job is out in {out}")
        return
    with progress_on_terminal() as progress, locked(out, progress):
        for name in names:
            try:
                click.echo(visible(f"stopped {name} on {JobFolder(out / name).cancel()}"))
            except CalibError as error:
                click.echo(visible(f"error: {error.cause}"), err=True)
                status = max(status, error.exit_status)
    raise SystemExit(status)
