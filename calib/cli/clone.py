"""`calib clone`."""

import os
from pathlib import Path

import click

from calib.agent.model import chosen_model
from calib.cli.examples import examples
from calib.cli.options import PATH, folder_option, json_option
from calib.cli.output import tell
from calib.cli.progress_bar import progress_on_terminal
from calib.clone.finished import Clone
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

    It takes about a minute, and needs a C compiler, Valgrind and an idle machine. It says for which questions
    the clone may be trusted, and exits 1 if its search did not converge.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its matrices are small, and idle threads would spin
    from calib.clone.cloner import clone
    from calib.clone.outputs import check_folder

    original = read_profile(profile)
    check_folder(out, profile)
    with progress_on_terminal() as progress:
        finished = clone(original, chosen_model(model), progress)
    raise SystemExit(hand_over(finished, out, strict, as_json))


def hand_over(clone: Clone, out: Path, strict: bool, as_json: bool) -> int:
    """Writes and prints it, and returns the exit status."""
    from calib.clone.comparison import compare
    from calib.clone.outputs import FILES, RECORD, write_clone
    from calib.clone.tables import clone_table, not_converged, not_matched

    comparison = compare(clone.original, clone.got)
    record = write_clone(clone, comparison, out)
    click.echo(record.rstrip() if as_json else clone_table(comparison, clone.original))
    mismatch, failure = not_matched(comparison), not_converged(comparison)
    tell(filter(None, [*clone.notes, mismatch]), [out / name for name in (*FILES, RECORD)])
    if failure:
        click.echo(f"error: {failure}", err=True)
    return int(bool(failure or (strict and mismatch)))
