"""`calib cancel`."""

from pathlib import Path

import click

from calib.build.lock import locked
from calib.build.remote.fleet import cancel
from calib.build.remote.ticket import names_out
from calib.cli.build import out_option
from calib.cli.progress_bar import progress_on_terminal
from calib.core.errors import CalibError
from calib.report.terminal import visible


@click.command("cancel")
@click.argument("targets", metavar="[TARGET...]", nargs=-1)
@out_option
def command(targets: tuple[str, ...], out: Path) -> None:
    """Stop the remote jobs that an interrupted build left running, and remove their files.

    \b
        calib cancel
        calib cancel --out results icelake
    """
    status = 0
    if not (names := targets or names_out(out)):
        click.echo(f"no job is out in {out}")
        return
    with progress_on_terminal() as progress, locked(out, progress):
        for name in names:
            try:
                click.echo(visible(f"stopped {name} on {cancel(out, name)}"))
            except CalibError as error:
                click.echo(visible(f"error: {error.cause}"), err=True)
                status = max(status, error.exit_status)
    raise SystemExit(status)
