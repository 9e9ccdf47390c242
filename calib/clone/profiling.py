"""Makes a profile: by running a command, by attaching to a process, or from other tools' files."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.backends.cpu.host import describe_host
from calib.clone import prefetching
from calib.clone.counter_file import read_counters
from calib.clone.profilers import cachegrind, perf
from calib.clone.profilers.stopwatch import RULER, Stopwatch, Timed
from calib.clone.profilers.workload import Workload
from calib.clone.sizes import next_to_count
from calib.core.errors import BadInput, MissingTool
from calib.core.files import decode_text
from calib.core.machine import Machine
from calib.core.profile import METRICS, Effect, Profile, Reading, Sensitivities, most_possible
from calib.core.progress import Progress
from calib.places.simulated.runner import find_simulator
from calib.toolchain.compiler import find_compiler

TIMED = "Cachegrind's instructions over a native run's cycles"
TIMING_S = 6
SHORTEST_S, NOISY = 0.02, 0.15
MOST_SKIPPED = 100_000_000
MOST_REFINEMENTS = 5
DAEMONS = "it left idle processes behind, which were ended after each run"
HIDES_TIME = "it has no IPC, since it ignores SIGCHLD, and Linux then keeps no account of its children's time"
PACED = "it has no IPC, since the work that it does depends on how fast it runs, and Valgrind slows it"


@dataclass(frozen=True)
class Choices:
    """`sweeps` tries other sizes. `simulates` tries prefetchers in gem5, after `skipped` instructions."""

    sweeps: bool = True
    simulates: bool = False
    skipped: int | None = None


def profile_command(workload: Workload, choices: Choices, progress: Progress) -> Profile:
    workload.check()
    machine, counts = describe_host(), perf.has_counters()
    if choices.simulates:
        find_simulator("gem5")
    if not counts:
        cachegrind.require_cachegrind("and perf has no counters here")
    readings: list[Reading] = []
    others: list[Reading] = []
    with TemporaryDirectory(prefix="calib-") as scratch:
        stopwatch = None if counts else stopwatch_in(Path(scratch), machine)
        progress.say("running it")
        if counts:
            readings.append(perf.count(workload, shown=True))
        elif workload.run(shown=True).left_daemons:
            readings.append(Reading(TIMED, {}, notes=(DAEMONS,)))
        if cachegrind.has_cachegrind():
            # A program may start a worker for each core that it sees, so it sees those that it is timed on.
            with stopwatch.pinned() if stopwatch else nullcontext():
                first, others = _counted(workload, machine, choices.sweeps, progress)
                readings.append(first.reading)
                if stopwatch:
                    progress.say("timing it")
                    readings.append(_timed(workload, first, stopwatch))
    profile = replace(combined(readings), arch=machine.arch, device=machine.device)
    effect, notes = None, tuple(_doubts(machine, profile.cachegrind, others))
    if choices.simulates:
        progress.say("simulating it in gem5, with prefetchers and without")
        halfway = max(1, min(MOST_SKIPPED, (profile.instructions or 0) // 2))
        window = prefetching.Window(choices.skipped or halfway)
        try:
            effect = Effect(prefetching.gain_in_gem5(workload, window), prefetching.SOURCE)
        except prefetching.NotSimulated as why:
            progress.announce(why.cause)  # which may name paths, and so is no note
            notes += ("gem5 could not run it, so the prefetchers' effect is missing",)
    return replace(profile, sensitivities=Sensitivities(tuple(others), effect), notes=profile.notes + notes)


def _counted(
    workload: Workload, machine: Machine, sweeps: bool, progress: Progress
) -> tuple[cachegrind.Counted, list[Reading]]:
    """With the machine's own caches, and with others."""
    own = cachegrind.geometry_of(machine)
    geometries = cachegrind.other_geometries(own.l1d.line) if sweeps else []
    progress.say(f"counting under Cachegrind, 1 of {1 + len(geometries)}")
    first = cachegrind.count_any(workload, own)
    readings = [first.reading]
    for number, geometry in enumerate(geometries, 2):
        progress.say(f"counting under Cachegrind, {number} of {1 + len(geometries)}")
        readings.append(first.again(workload, geometry))
    for _ in range(MOST_REFINEMENTS * sweeps):
        if closer := next_to_count(readings):
            progress.say("counting under Cachegrind, where misses fall steeply")
            readings.append(first.again(workload, closer))
    return first, readings[1:]


def _timed(workload: Workload, counted: cachegrind.Counted, stopwatch: Stopwatch) -> Reading:
    """Instructions and cycles come from different runs, so they make an IPC only if those do the same."""
    if counted.written.hides_time:
        return Reading(TIMED, {}, notes=(HIDES_TIME,))
    if cachegrind.is_paced(workload, counted):
        return Reading(TIMED, {}, notes=(PACED,))
    return timed_reading(counted.reading, stopwatch.time(workload, TIMING_S))


def profile_process(pid: int, seconds: float) -> Profile:
    if not perf.has_counters():
        raise MissingTool(
            "attaching needs perf and a PMU, and they do not work here", "give the command itself"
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


def stopwatch_in(folder: Path, machine: Machine) -> Stopwatch:
    shutil.copy(RULER, folder)
    find_compiler(machine.arch).run(["-O2", RULER.name, "-o", "ruler"], folder)
    return Stopwatch(folder / "ruler", machine.core)


def timed_reading(counted: Reading, timed: Timed) -> Reading:
    if timed.seconds < SHORTEST_S / 10:
        return Reading(TIMED, {}, notes=("it has no IPC, since it ran too briefly to be timed",))
    ipc = (counted.instructions or 0) / timed.cycles
    if ipc > most_possible("ipc"):
        return Reading(TIMED, {}, notes=("it has no IPC, since it did far more work under Valgrind",))
    doubts = {
        f"its IPC is rough, since it ran for only {1000 * timed.seconds:.0f} ms": timed.seconds < SHORTEST_S,
        f"its IPC is the quickest run's, and the median took {timed.spread:.0%} longer": timed.spread > NOISY,
    }
    notes = tuple(note for note, holds in doubts.items() if holds)
    return Reading(TIMED, {"ipc": ipc}, notes=notes)


def _doubts(machine: Machine, own: Reading | None, others: Sequence[Reading]) -> Iterator[str]:
    if own and "l1d_size" not in machine.facts:
        yield "the system does not report its caches, so usual ones were counted with"
    counts = [each.instructions or 0 for each in (own, *others) if each]
    if counts and max(counts) > 1.05 * min(counts):
        yield "its runs differed in length by over 5%, so they may not have done the same"
