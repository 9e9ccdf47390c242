"""What a command says on standard error."""

from collections.abc import Iterable
from pathlib import Path

import click

from calib.core.checked_spec import Spec
from calib.report.terminal import visible


def tell(warnings: Iterable[str] = (), written: Iterable[Path] = ()) -> None:
    for line in (*(f"warning: {text}" for text in warnings), *(f"wrote {path}" for path in written)):
        click.echo(visible(line), err=True)


def checked_spec(path: Path) -> Spec:
    """Reads it, and prints its warnings."""
    from calib.pipeline.catalogue import read_spec

    spec = read_spec(path)
    for warning in spec.warnings:
        click.echo(warning, err=True)
    return spec
