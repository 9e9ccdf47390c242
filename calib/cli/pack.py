"""`calib pack`."""

from pathlib import Path

import click

from calib.cli.examples import examples
from calib.cli.options import (
    folder_option,
    globs_option,
    spec_argument,
    targets_option,
)
from calib.cli.output import checked_spec, tell
from calib.pipeline.pack.writer import make_pack, write_pack


@click.command(
    "pack",
    epilog=examples(
        "calib pack calib.cal --out bundle", "make -C bundle run", "calib build calib.cal --from bundle/raw"
    ),
)
@spec_argument
@folder_option("A new folder, or an earlier pack.", required=True)
@targets_option("Pack")
@globs_option("--only", text="Pack the matching parameters and what they depend on.")
def command(spec_file: Path, out: Path, targets: tuple[str, ...], only: tuple[str, ...]) -> None:
    """Write a folder that `make run` builds and runs with no Python."""
    spec = checked_spec(spec_file)
    pack = make_pack(spec, targets, only)
    write_pack(pack, out)
    tell(pack.warnings)
    click.echo(f"packed {', '.join(pack.manifest.targets)} in {out}")
    click.echo("run `make run` in it, then bring its raw/ to `calib build SPEC --from`", err=True)
