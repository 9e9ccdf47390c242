"""`calib clone`."""

from pathlib import Path

import click

from calib.agent.model import chosen_model
from calib.cli.examples import examples
from calib.cli.options import PATH, folder_option, json_option
from calib.cli.output import tell
from calib.cli.progress_bar import progress_on_terminal
from calib.clone.tables import match_table
from calib.core.profile import read_profile


@click.command(
    "clone",
    short_help="Write an open C program that behaves like a profile.",
    epilog=examples("calib clone mine.json --out clone && make -C clone && clone/clone"),
)
@click.argument("profile", type=PATH)
@folder_option("Where clone.c goes.", required=True)
@click.option(
    "--model",
    default="",
    metavar="NAME",
    help="The model at OPENAI_BASE_URL that may propose a kernel. Otherwise CALIB_MODEL, or none.",
)
@click.option("--strict", is_flag=True, help="Exit 1 if anything did not match.")
@json_option("Print clone.json in place of the table.")
def command(profile: Path, out: Path, model: str, strict: bool, as_json: bool) -> None:
    """Write an open C program that behaves like the workload of a profile.

    It takes a minute or two, and needs a C compiler, Valgrind and an idle machine.
    """
    from calib.clone.cloner import Cloner
    from calib.clone.outputs import FILES, RECORD, check_folder, write_clone

    original = read_profile(profile)
    check_folder(out, profile)
    with progress_on_terminal() as progress:
        clone = Cloner(original, chosen_model(model), progress).clone()
    record = write_clone(clone, out)
    click.echo(record.rstrip() if as_json else match_table(clone.matches))
    missed = [each.name for each in clone.matches if each.matched is False]
    mismatch = [f"these did not match: {', '.join(missed)}"] if missed else []
    tell([*clone.notes, *mismatch], [out / name for name in (*FILES, RECORD)])
    raise SystemExit(int(strict and bool(missed)))
