"""`calib audit`."""

import shlex
from pathlib import Path
from typing import Any

import click

from calib.audit.settings import Settings
from calib.cli.examples import examples
from calib.cli.options import NumberRange, folder_option, globs_option, json_option
from calib.cli.output import tell
from calib.core.errors import BadInput
from calib.report.terminal import visible


@click.command(
    "audit",
    short_help="Ask whether sets of benchmarks cover a reference.",
    epilog=examples(
        "calib audit generated.csv mined=github.csv --reference suites.csv",
        "calib audit clones/ kernels/ --reference originals/",
    ),
    context_settings={"show_default": True},
)
@click.argument("sets", metavar="[NAME=]PATH...", nargs=-1, required=True)
@click.option("--reference", required=True, metavar="[NAME=]PATH", help="What the sets should stand for.")
@folder_option("Where audit.html and audit.json go.", type=click.Path(path_type=Path, file_okay=False))
@click.option("--name", metavar="COLUMN", help="The column that names a row.")
@click.option("--label", metavar="COLUMN", help="The column of labels.")
@click.option("--group", metavar="COLUMN", help="Rows that agree in it are held out together.")
@globs_option("--timing", "timings", text="A choice's times.")
@globs_option("--feature", "features", text="Only these.")
@globs_option("--ignore", "ignored", text="Not these.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is in doubt.")
@click.option("--take", type=click.Choice(["profiles", "sources"]), help="For a folder that holds both.")
@click.option("--cflags", default="", metavar="FLAGS", help="For the preprocessor, such as '-I include'.")
@click.option("--scale", type=click.Choice(["linear", "log"]), help="Unless given, linear only for a CSV.")
@click.option(
    "--radius",
    type=NumberRange(0, 1e6),
    default=Settings.radius,
    help="A member covers what lies within so many standard deviations.",
)
@click.option("--seed", type=click.IntRange(0), default=Settings.seed, help="For every random choice.")
@click.option("--repeats", type=click.IntRange(2), default=Settings.repeats, help="Of training and scoring.")
@click.option(
    "--train-rows",
    type=click.IntRange(1),
    default=Settings.train_rows,
    help="The most rows that a model takes from one set.",
)
@click.option("--keep-equal", is_flag=True, help="Train even on rows with the features of a held-out one.")
@json_option("Print the audit as JSON.")
def command(
    sets: tuple[str, ...], reference: str, out: Path, cflags: str, as_json: bool, **chosen: Any
) -> None:
    """Ask whether sets of benchmarks cover a reference, and are worth training on.

    A set is a CSV file of features, a profile, a C file, or a folder of profiles or of C files.
    """
    from calib.audit import outputs, summary

    try:
        flags = tuple(shlex.split(cflags))
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--cflags") from error
    settings = Settings(cpp_flags=flags, **{key: value for key, value in chosen.items() if value is not None})
    try:
        audit, written = outputs.write_audit(reference, sets, settings, out)
    except BadInput as error:
        raise BadInput(visible(error.cause), visible(error.remedy)) from error
    click.echo(outputs.as_json(audit).rstrip() if as_json else summary.as_text(audit))
    tell(audit.notes, written)
