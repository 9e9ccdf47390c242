"""`calib init`."""

from pathlib import Path

import click

from calib.cli.examples import examples
from calib.onboarding.starter import FRAGMENT, write_starter
from calib.report.terminal import visible


@click.command("init", epilog=examples("calib init", "calib init ~/gem5"))
@click.argument("folder", type=click.Path(path_type=Path), default=".")
def command(folder: Path) -> None:
    """Write a first spec and a make fragment.

    They go in FOLDER, or the current folder. A file that is already there is never overwritten.
    """
    for path, written in write_starter(folder):
        click.echo(visible(f"wrote {path}" if written else f"kept {path}, which already exists"))
    click.echo(f"next: run `make -f {FRAGMENT} calibrate`, or include that file from your Makefile", err=True)
