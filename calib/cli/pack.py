"""`calib pack`."""

from pathlib import Path

import click

from calib.cli.examples import examples
from calib.pipeline.catalogue import read_spec
from calib.pipeline.pack.writer import make_pack, write_pack


@click.command(
    "pack",
    epilog=examples(
        "calib pack calib.cal --out bundle", "make -C bundle run", "calib build calib.cal --from bundle/raw"
    ),
)
@click.argument("spec_file", metavar="SPEC", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    metavar="DIR",
    help="A new folder, or an earlier pack.",
)
@click.option(
    "--target", "targets", multiple=True, metavar="NAME", help="Pack this target only. May be repeated."
)
@click.option(
    "--only",
    multiple=True,
    metavar="GLOB",
    help="Pack the matching parameters and what they depend on. May be repeated.",
)
def command(spec_file: Path, out: Path, targets: tuple[str, ...], only: tuple[str, ...]) -> None:
    """Write a folder that `make run` builds and runs with no Python."""
    spec = read_spec(spec_file)
    for warning in spec.warnings:
        click.echo(warning, err=True)
    pack = make_pack(spec, targets, only)
    write_pack(pack, out)
    for warning in pack.warnings:
        click.echo(f"warning: {warning}", err=True)
    click.echo(f"packed {', '.join(pack.manifest.targets)} in {out}")
    click.echo("run `make run` in it, then bring its raw/ to `calib build SPEC --from`", err=True)
