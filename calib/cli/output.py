"""What a command says on standard error once its work is done."""

from collections.abc import Iterable
from pathlib import Path

import click

from calib.report.terminal import visible


def tell(warnings: Iterable[str] = (), written: Iterable[Path] = ()) -> None:
    for line in (*(f"warning: {text}" for text in warnings), *(f"wrote {path}" for path in written)):
        click.echo(visible(line), err=True)
