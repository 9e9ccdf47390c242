"""Makes a profile: by running a command, by attaching to a process, or from other tools' files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.backends.cpu.host import describe_host
from calib.clone import prefetching
from calib.clone.counter_file import read_counters
from calib.clone.figures import misses_with
from calib.clone.profilers import perf
from calib.clone.profilers.cachegrind import geometry_of, other_geometries
from calib.clone.profilers.service import Patience, Service, Window
from calib.clone.profilers.stopwatch import Stopwatch, Timed, stopwatch_in
from calib.clone.profilers.timeline import causes_of
from calib.clone.profilers.timing import HIDES_TIME, NO_LOAD, SHORTEST_S, TIMED, Runs, no_ipc, timed_reading
from calib.clone.profilers.workload import Workload
from calib.clone.tracer.building import built_tool, find_valgrind
from calib.clone.tracer.phases import metrics_of, summed
from calib.clone.tracer.records import Options, Trace
from calib.clone.tracer.tracing import trace
from calib.core.causes import whole
from calib.core.errors import BadInput, CalibError, MissingTool
from calib.core.files import decode_text
from calib.core.machine import Machine
from calib.core.profile import CACHES, METRICS, Effect, Profile, Reading, Sensitivities
from calib.core.progress import Progress
from calib.places.simulated.runner import find_simulator

TRACED = "Valgrind, with Cachegrind's model"
IN_STRETCHES = f"{TRACED}, sampled"
LONG_RUN = (
    "the run is long, so its misses and mispredictions are estimates, usually within 2% of exact counts"
)
ESTIMATED = "Valgrind, from samples of its reuse"
MOST_SKIPPED = 100_000_000
DAEMONS = "it left idle processes behind, which were ended after each run"
USUAL_CACHES = "the system does not report its caches, so usual ones were counted with"
NOT_TRACED = "calib's Valgrind tool could not be built, so it has no causes, and its clone assumes them"


@dataclass(frozen=True)
class Choices:
    """`simulates` tries prefetchers in gem5, after `skipped` instructions. A service has a `window`."""

    timing_s: float = 4
    simulates: bool = False
    skipped: int | None = None
    window: Window | None = None


def profile_of(traced: Trace, timed: Timed | None = None, has_own_cuts: bool = False) -> Profile:
    """With `has_own_cuts`, each interval of a trace of one process is a phase. Otherwise they are chosen."""
    counted = Reading(TRACED, metrics_of(summed(traced.intervals)), traced.instructions, traced.geometry)
    if traced.skipped:
        counted = replace(counted, source=IN_STRETCHES, notes=(LONG_RUN,))
    causes = causes_of(traced, [each.end_s for each in traced.intervals[:-1]] if has_own_cuts else None)
    blend, others = whole(causes), []
    for geometry in other_geometries(traced.geometry.l1d.line):
        rates = {f"{level}_mpki": misses_with(blend, level, getattr(geometry, level)) for level in CACHES}
        if known := {name: float(f"{rate:.4g}") for name, rate in rates.items() if rate is not None}:
            others.append(Reading(ESTIMATED, known, counted.instructions, geometry))
    return replace(
        combined([counted, timed_reading(traced.instructions, timed)] if timed else [counted]),
        sensitivities=Sensitivities(tuple(others)),
        kernel_share=round(timed.kernel_share, 4) if timed else None,
        causes=causes,
    )


def profile_command(workload: Workload, choices: Choices, progress: Progress) -> Profile:
    workload.check()
    if choices.simulates:
        find_simulator("gem5")
    machine, counts = describe_host(), not choices.window and perf.has_counters()
    with TemporaryDirectory(prefix="calib-") as scratch:
        folder = Path(scratch)
        if counts:
            profile = _with_counters(workload, machine, folder, progress)
        else:
            built_tool(find_valgrind(), folder)  # before the long part
            service = choices.window and Service(workload, choices.window, folder, progress, Patience())
            stopwatch = stopwatch_in(folder, machine)
            profile = _with_stopwatch(service or workload, machine, stopwatch, choices.timing_s, progress)
    notes = (USUAL_CACHES,) * (bool(profile.cachegrind) and "l1d_size" not in machine.facts)
    profile = replace(profile, arch=machine.arch, device=machine.device, notes=profile.notes + notes)
    return _with_prefetchers(profile, workload, choices.skipped, progress) if choices.simulates else profile


def _with_counters(workload: Workload, machine: Machine, folder: Path, progress: Progress) -> Profile:
    progress.say("running it")
    counted, used = perf.count(workload, shown=True)
    share = round(used.system / (used.user + used.system), 4) if used.user else None
    try:
        built_tool(find_valgrind(), folder)
    except MissingTool as why:
        progress.announce(why.render())  # which may name paths, and so is no note
        return replace(combined([counted, Reading("", {}, notes=(NOT_TRACED,))]), kernel_share=share)
    return replace(_adding(counted, profile_of(_traced(workload, machine, progress))), kernel_share=share)


def _with_stopwatch(
    workload: Workload | Service, machine: Machine, stopwatch: Stopwatch, timing_s: float, progress: Progress
) -> Profile:
    if isinstance(workload, Service) and not workload.window.load:
        traced = _traced(workload, machine, progress, shown=True)
        return _adding(Reading(TIMED, {}, notes=(NO_LOAD,)), profile_of(traced))
    progress.say("running it")
    first = stopwatch.lap(workload, shown=True)
    traced = _traced(workload, machine, progress)
    profile = profile_of(traced)
    is_parallel = any(each.threads[1:] for each in profile.causes.phases) if profile.causes else False

    def again() -> int:
        progress.say("counting it again, at another speed")
        with stopwatch.pinned():
            return trace(workload, traced.geometry, Options(words=("--count-only",))).instructions

    if why := Runs(traced, first.used, is_parallel, again).obstacle():
        reading, share = no_ipc(why), first.used.system / max(1e-9, first.seconds)
    else:
        progress.say("timing it")
        timed = stopwatch.time(workload, timing_s, is_parallel, [first])
        reading, share = timed_reading(traced.instructions, timed), timed.kernel_share
    reading = replace(reading, notes=(DAEMONS,) * first.used.left_daemons + reading.notes)
    # Linux splits the time by sampling, and gives all of a run that no sample fell in to the user.
    is_known = why != HIDES_TIME and ("ipc" in reading.metrics or first.seconds > SHORTEST_S / 10)
    return replace(_adding(reading, profile), kernel_share=round(share, 4) if is_known else None)


def _traced(workload: Workload | Service, machine: Machine, progress: Progress, shown: bool = False) -> Trace:
    progress.say("tracing it under Valgrind")
    words = (f"--gate={workload.gate}",) if isinstance(workload, Service) else ()
    traced = trace(workload, geometry_of(machine), Options(words=words), shown)
    if traced.lost:
        raise CalibError(
            "a process of the command was killed before Valgrind could write its counts",
            "end it with SIGTERM in place of SIGKILL",
        )
    return traced


def _adding(reading: Reading, profile: Profile) -> Profile:
    """The reading's metrics come before the trace's."""
    both = combined([reading, *filter(None, [profile.cachegrind])])
    return replace(both, sensitivities=profile.sensitivities, causes=profile.causes)


def _with_prefetchers(
    profile: Profile, workload: Workload, skipped: int | None, progress: Progress
) -> Profile:
    progress.say("simulating it in gem5, with prefetchers and without")
    halfway = max(1, min(MOST_SKIPPED, (profile.instructions or 0) // 2))
    try:
        effect = Effect(
            prefetching.gain_in_gem5(workload, prefetching.Window(skipped or halfway)), prefetching.SOURCE
        )
    except prefetching.NotSimulated as why:
        progress.announce(why.cause)  # which may name paths, and so is no note
        note = "gem5 could not run it, so the prefetchers' effect is missing"
        return replace(profile, notes=(*profile.notes, note))
    return replace(profile, sensitivities=replace(profile.sensitivities, prefetcher=effect))


def profile_process(pid: int, seconds: float) -> Profile:
    if not perf.has_counters():
        raise MissingTool(
            "attaching needs perf and a PMU, and they do not work here; Valgrind cannot attach",
            "stop the service, and let calib start it: `calib profile -o OUT --load 'LOAD' -- SERVICE...`,"
            " or with `--after S --seconds S` if its load comes from elsewhere",
        )
    machine = describe_host()
    return replace(combined([perf.attach(pid, seconds)]), arch=machine.arch, device=machine.device)


def profile_files(paths: Sequence[Path], run: int | None) -> Profile:
    """The first file that has a metric gives it. Cachegrind's later files are the counts at other sizes."""
    readings = [_only_reading(path) if paths[1:] else None for path in paths]
    if all(readings) and run not in (None, 1):
        raise BadInput("--nth has nothing to choose from, since each file holds one run")
    found = [each or reading_in(path, run) for each, path in zip(readings, paths, strict=True)]
    if not any(each.metrics for each in found):
        raise BadInput(f"{paths[0]} counts only instructions", "count cycles, misses or branches with them")
    sized = [each for each in found if each.geometry]
    return replace(combined(found), sensitivities=Sensitivities(tuple(sized[1:])))


def _only_reading(path: Path) -> Reading | None:
    try:
        return reading_in(path, None)
    except BadInput:
        return None


def effect_in(on: Path, off: Path) -> Effect:
    helped, unhelped = readings = [reading_in(path, None) for path in (on, off)]
    for path, reading in zip((on, off), readings, strict=True):
        if not reading.metrics.get("ipc"):
            raise BadInput(f"{path} has no IPC, by which the prefetchers' effect is known")
    if helped.source != unhelped.source:
        raise BadInput(f"{on} is {helped.source}'s and {off} is {unhelped.source}'s", "use one tool for both")
    return Effect(helped.metrics["ipc"] / unhelped.metrics["ipc"] - 1, f"two files of {helped.source}")


def reading_in(path: Path, run: int | None) -> Reading:
    try:
        return read_counters(decode_text(path.read_bytes()), run)
    except BadInput as error:
        raise BadInput(f"{path}: {error.cause}", error.remedy) from error


def combined(readings: Sequence[Reading]) -> Profile:
    """An earlier reading comes before a later one."""
    givers = {name: next((each for each in readings if name in each.metrics), None) for name in METRICS}
    return Profile(
        {name: giver.metrics[name] if giver else None for name, giver in givers.items()},
        {name: giver.source if giver else None for name, giver in givers.items()},
        next((each.instructions for each in readings if each.instructions), None),
        cachegrind=next((each for each in readings if each.geometry), None),
        notes=tuple(dict.fromkeys(note for each in readings for note in each.notes)),
    )
