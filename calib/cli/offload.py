"""`calib offload`."""

import shlex
from pathlib import Path

import click

from calib.agent.model import chosen_model
from calib.cli.examples import examples
from calib.cli.progress_bar import progress_on_terminal
from calib.offload.measure.break_even import read_mix
from calib.offload.outputs import PATCH, RECORD, REPORT, check_folder, summary, write_offload
from calib.offload.project import read_sources
from calib.offload.sharing import patch_folder
from calib.offload.steps import Settings, offload
from calib.report.terminal import visible


@click.command(
    "offload",
    short_help="Patch C functions to use the processor's own units.",
    epilog=examples(
        'calib offload src/*.c --cflags "-O2 -Iinclude" --test "make check" --out offload',
        "git apply offload/offload.patch",
    ),
)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, metavar="DIR", help="Where the patch goes."
)
@click.option("--cflags", default="", metavar="FLAGS", help="The compiler's flags, as one argument.")
@click.option(
    "--compile-commands",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Has each file's flags. Otherwise compile_commands.json, here or in build/.",
)
@click.option("--run", default="", metavar="COMMAND", help="Rank functions by their share of its time.")
@click.option("--test", default="", metavar="COMMAND", help="Must pass, in a patched copy of this folder.")
@click.option(
    "--time-limit",
    type=click.IntRange(1),
    default=Settings.seconds,
    show_default=True,
    metavar="SECONDS",
    help="For each of those commands.",
)
@click.option(
    "--sizes", default="", metavar="MIX", help="The sizes of your calls, as 16:9,4K, or a file of them."
)
@click.option(
    "--model",
    default="",
    metavar="NAME",
    help="The model at OPENAI_BASE_URL that is sent functions, to adapt. Otherwise CALIB_MODEL, or none.",
)
@click.option("--json", "as_json", is_flag=True, help="Print offload.json in place of the findings.")
def command(
    files: tuple[Path, ...],
    out: Path,
    cflags: str,
    compile_commands: Path | None,
    run: str,
    test: str,
    time_limit: int,
    sizes: str,
    model: str,
    as_json: bool,
) -> None:
    """Find C functions that a unit of the processor can run, and write a patch where that pays.

    Your files are not changed. It needs a C compiler with its sanitizers, and an idle machine.
    """
    sources = read_sources(files, cflags, compile_commands)
    settings = Settings(run, test, time_limit, read_mix(sizes), chosen_model(model))
    check_folder(out)
    with progress_on_terminal() as progress:
        found = offload(sources, settings, progress)
    record = write_offload(found, out)
    click.echo(record if as_json else "\n".join(summary(found)))
    for output in filter(None, (found.compiler_output, found.tests.output if found.tests else "")):
        click.echo("\n".join(map(visible, output.splitlines())), err=True)
    for note in found.notes:
        click.echo(f"note: {note}", err=True)
    for name in (RECORD, REPORT):
        click.echo(f"wrote {out / name}", err=True)
    if found.patch:
        top = patch_folder([each.path for each in sources])
        words = ["apply", out / PATCH] if top == Path.cwd() else ["-C", top, "apply", out.resolve() / PATCH]
        click.echo(f"to use it: git {shlex.join(map(str, words))}", err=True)
    raise SystemExit(int(found.tests is not None and found.tests.verdict == "fail"))
