"""`calib profile`."""

from dataclasses import replace
from pathlib import Path

import click
from click.core import ParameterSource

from calib.cli.examples import examples
from calib.cli.options import PATH, NumberRange, json_option
from calib.cli.output import tell
from calib.cli.progress_bar import progress_on_terminal
from calib.clone.profile_table import profile_table
from calib.clone.profilers.service import Window
from calib.clone.profilers.workload import Workload, kept_input
from calib.clone.profiling import Choices, effect_in, profile_command, profile_files, profile_process
from calib.core.errors import BadInput
from calib.core.keeping import write_measurement
from calib.core.profile import profile_text


@click.command(
    "profile",
    short_help="Turn a workload into numbers that can be shared.",
    epilog=examples(
        "calib profile -o mine.json -- ./server --replay trace.bin",
        "calib profile -o mine.json --load 'redis-benchmark -t get' -- redis-server",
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
@click.option("--load", metavar="LINE", help="The command is a service. Count it while this shell line runs.")
@click.option(
    "--seconds",
    type=NumberRange(0.01, 1e6),
    default=Window.seconds,
    show_default=True,
    help="How long to count --pid, or a service whose load comes from elsewhere.",
)
@click.option(
    "--after", type=NumberRange(0, 1e6), metavar="SECONDS", help="The wait before a service's window."
)
@click.option("--ready", metavar="LINE", help="A shell line that succeeds once the service answers.")
@click.option("--stop", metavar="LINE", help="A shell line that stops the service, in place of SIGTERM.")
@click.option(
    "--input",
    "given",
    type=click.Path(path_type=Path, allow_dash=True),
    metavar="FILE",
    help="The command's standard input, or - for calib's own.",
)
@click.option("--any-status", is_flag=True, help="Accept a command that exits with a failure.")
@click.option("--quick", is_flag=True, help="Time it in the fewest runs.")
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
    load: str | None,
    seconds: float,
    after: float | None,
    ready: str | None,
    stop: str | None,
    given: Path | None,
    any_status: bool,
    quick: bool,
    simulates: bool,
    skip: int | None,
    pair: tuple[Path, Path] | None,
    as_json: bool,
) -> None:
    """Turn a workload into numbers that can be shared, for `calib clone`.

    The command is run several times, and only the first run's output is shown, on standard error.
    """
    if sum(map(bool, (words, files, pid))) != 1:
        raise click.UsageError("give one of a command after --, --read and --pid")
    if (simulates and (pair or not words)) or (run and not files):
        raise click.UsageError("--gem5 goes with a command and without --prefetchers, and --nth with --read")
    if skip and not simulates:
        raise click.UsageError("--skip goes with --gem5")
    is_timed = (
        words and click.get_current_context().get_parameter_source("seconds") != ParameterSource.DEFAULT
    )
    window = _window(load, ready, stop, after, seconds if is_timed else None)
    if window and (simulates or not words):
        raise click.UsageError("--load, --after, --ready and --stop go with a command, and without --gem5")
    read = (*files, *(pair or ()), *filter(None, [given]), *map(Path, words[:1]))
    if out.is_dir() or any(out.resolve() == each.resolve() for each in read):
        raise BadInput(f"{out} is a folder, or a file that is being read", "choose another with -o")
    effect = effect_in(*pair) if pair else None  # before the long part
    if words:
        with kept_input(given) as path, progress_on_terminal() as progress:
            choices = Choices(0 if quick else Choices.timing_s, simulates, skip, window)
            profile = profile_command(Workload(words, path, any_status), choices, progress)
    else:
        profile = profile_process(pid, seconds) if pid else profile_files(files, run)
    if effect:
        profile = replace(profile, sensitivities=replace(profile.sensitivities, prefetcher=effect))
    write_measurement(out, profile_text(profile))
    click.echo(profile_text(profile).rstrip() if as_json else profile_table(profile))
    tell(profile.notes, [out])


def _window(
    load: str | None, ready: str | None, stop: str | None, after: float | None, seconds: float | None
) -> Window | None:
    if any(line is not None and not line.strip() for line in (load, ready, stop)):
        raise click.UsageError("--load, --ready and --stop each need a line for the shell")
    if load and seconds:
        raise click.UsageError("the window is the run of --load, so it takes no --seconds")
    if load or seconds or after is not None:
        return Window(load, ready, stop, after or 0, seconds or Window.seconds)
    if ready or stop:
        raise click.UsageError("--ready and --stop go with --load or --seconds")
    return None
