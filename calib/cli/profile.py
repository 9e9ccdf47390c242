"""`calib profile`."""

from dataclasses import replace
from pathlib import Path

import click

from calib.cli.examples import examples
from calib.cli.options import PATH, NumberRange, json_option
from calib.cli.output import tell
from calib.cli.progress_bar import progress_on_terminal
from calib.clone.profilers.workload import Workload, kept_input
from calib.clone.profiling import Choices, effect_in, profile_command, profile_files, profile_process
from calib.clone.tables import profile_table
from calib.core.errors import BadInput
from calib.core.keeping import write_measurement
from calib.core.profile import profile_text


@click.command(
    "profile",
    short_help="Turn a workload into numbers that can be shared.",
    epilog=examples(
        "calib profile -o mine.json -- ./server --replay trace.bin",
        "calib profile -o mine.json --read perf.txt",
    ),
    context_settings={"allow_interspersed_args": False},
)
@click.argument("words", metavar="[-- CMD...]", nargs=-1)
@click.option("-o", "--out", type=PATH, required=True, metavar="FILE", help="Where the profile goes.")
@click.option(
    "--read",
    "files",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="The output of perf stat, toplev, Cachegrind or gem5. May be repeated.",
)
@click.option(
    "--nth", "run", type=click.IntRange(1), metavar="N", help="Which run, where a file holds several."
)
@click.option("--pid", type=click.IntRange(1), help="Attach to this process. Needs a PMU.")
@click.option("--seconds", type=NumberRange(0.01, 1e6), default=10, show_default=True, help="For --pid.")
@click.option(
    "--input",
    "given",
    type=click.Path(path_type=Path, allow_dash=True),
    metavar="FILE",
    help="The command's standard input, or - for calib's own.",
)
@click.option("--any-status", is_flag=True, help="Accept a command that exits with a failure.")
@click.option("--quick", is_flag=True, help="Try no other cache sizes.")
@click.option(
    "--gem5", "simulates", is_flag=True, help="Find the prefetchers' effect in gem5, which takes minutes."
)
@click.option("--skip", type=click.IntRange(1), metavar="N", help="Instructions before gem5's window.")
@click.option(
    "--prefetchers",
    "pair",
    type=(PATH, PATH),
    metavar="ON OFF",
    help="Two counter files that show that effect.",
)
@json_option("Print the profile in place of the table.")
def command(
    words: tuple[str, ...],
    out: Path,
    files: tuple[Path, ...],
    run: int | None,
    pid: int | None,
    seconds: float,
    given: Path | None,
    any_status: bool,
    quick: bool,
    simulates: bool,
    skip: int | None,
    pair: tuple[Path, Path] | None,
    as_json: bool,
) -> None:
    """Turn a workload into numbers that can be shared, for `calib clone`.

    The command is run many times, and only the first run's output is shown, on standard error.
    """
    if sum(map(bool, (words, files, pid))) != 1:
        raise click.UsageError("give one of a command after --, --read and --pid")
    if (simulates and (pair or not words)) or (run and not files):
        raise click.UsageError("--gem5 goes with a command and without --prefetchers, and --nth with --read")
    if skip and not simulates:
        raise click.UsageError("--skip goes with --gem5")
    read = (*files, *(pair or ()), *filter(None, [given]), *map(Path, words[:1]))
    if out.is_dir() or any(out.resolve() == each.resolve() for each in read):
        raise BadInput(f"{out} is a folder, or a file that is being read", "choose another with -o")
    effect = effect_in(*pair) if pair else None  # before the long part
    if words:
        with kept_input(given) as path, progress_on_terminal() as progress:
            choices = Choices(not quick, simulates, skip)
            profile = profile_command(Workload(words, path, any_status), choices, progress)
    else:
        profile = profile_process(pid, seconds) if pid else profile_files(files, run)
    if effect:
        profile = replace(profile, sensitivities=replace(profile.sensitivities, prefetcher=effect))
    write_measurement(out, profile_text(profile))
    click.echo(profile_text(profile).rstrip() if as_json else profile_table(profile))
    tell(profile.notes, [out])
