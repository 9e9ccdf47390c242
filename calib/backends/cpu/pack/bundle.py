"""A CPU target's folder in a pack: the benchmarks, the table of jobs, and the driver that runs them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from calib.backends.cpu.arguments import job_arguments, timing_arguments
from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.methods import timed_methods
from calib.backends.cpu.pack.profiles import NODES, TEAMS, between, full_machine, profiles
from calib.backends.cpu.pack.records import FORMAT
from calib.backends.cpu.render import LIBRARIES, compiler_flags, harness_claims, render_harness
from calib.backends.cpu.suite import planned
from calib.core.benchmark import Benchmark
from calib.core.checked_spec import Measure, Target
from calib.core.machine import Machine
from calib.core.method import Experiment, Inconclusive, Request, Unsupported
from calib.core.protocols.packing import GridPoint
from calib.core.templates import fill
from calib.core.trial import Arguments
from calib.isas.tables import architecture, c_header
from calib.places.local import memory
from calib.places.local import process as local
from calib.validate import estimate, neighbour

TEMPLATES = Path(__file__).with_name("templates")
WAITING_S = 15
SHORTEST_ROUND_S = 0.1


def bundle_files(target: Target, arch: str, points: Sequence[tuple[Measure, GridPoint]]) -> dict[str, str]:
    asm = Assembler(full_machine(arch))
    measures = (each for each in target.definitions.values() if isinstance(each, Measure))
    built_on = {read.name for measure in measures for read in measure.reads}
    benchmarks: dict[str, Benchmark] = {}
    rows: dict[str, None] = {}
    for measure, own in groupby(points, key=lambda pair: pair[0]):
        needed = measure.name in built_on or not measure.optional
        for experiment, conditions, is_retry in _experiments(measure, [point for _, point in own], arch):
            name = _enrol(experiment.benchmark, benchmarks)
            rows[_row(name, experiment, conditions, is_retry, needed)] = None

    harness = {f"benchmarks/{path}": text for path, text in render_harness(asm).items()}
    driver = {
        f"driver/{path.name}": path.read_text(encoding="utf-8") for path in sorted(TEMPLATES.glob("driver/*"))
    }
    driver |= {"driver/settings.h": _settings(target, arch), "driver/isa.h": c_header(arch, "driver.h")}
    rulers = harness_claims(asm)
    functions = (
        " ".join([name, *(claim.function for claim in (*benchmark.claims, *rulers))])
        for name, benchmark in benchmarks.items()
    )
    holes = {"flags": compiler_flags(asm), "libraries": LIBRARIES, "harness": harness, "driver": driver}
    return {
        "Makefile": fill(TEMPLATES, "Makefile", benchmarks=benchmarks, isa=asm.table, **holes),
        "jobs.txt": fill(TEMPLATES, "jobs.txt", format=FORMAT, rows=rows),
        "collect.sh": (TEMPLATES / "collect.sh").read_text(encoding="utf-8"),
        "functions.txt": "".join(f"{line}\n" for line in functions),
        **driver,
        **harness,
        **{f"benchmarks/{name}.c": benchmark.source for name, benchmark in benchmarks.items()},
    }


def _experiments(
    measure: Measure, points: Sequence[GridPoint], arch: str
) -> Iterator[tuple[Experiment, list[str], bool]]:
    """Each with its conditions, and whether it is a retry."""
    sound = (point for point in reversed(points) if _job(measure, point.arguments, full_machine(arch)))
    example = next(sound, None)
    for profile in profiles(arch, partial(_job, measure, example.arguments)) if example else ():
        for point in points:
            windows = [between(f, w.low, w.high) + "?" * w.unreported for f, w in point.windows.items()]
            earlier = None
            for variant in range(timed_methods()[measure.method].variants):
                experiment = _plan(measure, Request(point.arguments, profile.machine, variant))
                if experiment is None or _identity(experiment) == earlier:
                    break
                earlier = _identity(experiment)
                yield experiment, [*profile.conditions, *windows], variant > 0


def _plan(measure: Measure, request: Request) -> Experiment | None:
    try:
        return planned(measure, request)
    except (Unsupported, Inconclusive):
        return None


def _job(measure: Measure, arguments: Arguments, machine: Machine) -> tuple[str, ...] | None:
    experiment = _plan(measure, Request(arguments, machine))
    return _identity(experiment) if experiment else None


def _identity(experiment: Experiment) -> tuple[str, ...]:
    return experiment.benchmark.source, *job_arguments(experiment.run)


def _enrol(benchmark: Benchmark, benchmarks: dict[str, Benchmark]) -> str:
    """One name may have a source for each width of vector."""
    name, number = benchmark.name, 1
    while benchmarks.setdefault(name, benchmark).source != benchmark.source:
        number += 1
        name = f"{benchmark.name}-{number}"
    return name


def _row(name: str, experiment: Experiment, conditions: Sequence[str], is_retry: bool, needed: bool) -> str:
    run = experiment.run
    columns = (
        *(name, ",".join(conditions) or "always", int(is_retry), int(needed)),
        *(run.visits, run.samples, estimate.visits_needed(experiment)),
        *(TEAMS[run.team], NODES[run.nodes], run.memory_bytes, *(run.divided or (0, 0, 0))),
        *timing_arguments(run),
    )
    return " ".join(map(str, columns))


def _settings(target: Target, arch: str) -> str:
    return fill(
        TEMPLATES,
        "settings.h",
        arch=arch,
        format=FORMAT,
        core=int(target.options.get("core", -1)),
        isa=architecture(arch),
        memory_share=memory.SHARE,
        time_limit_s=local.TIME_LIMIT_S,
        slowest_set_up=local.SLOWEST_SET_UP,
        waiting_s=WAITING_S,
        shortest_round_s=SHORTEST_ROUND_S,
        fewest_samples=estimate.FEWEST_SAMPLES,
        clock_drift=neighbour.CLOCK_DRIFT,
        of_free_rate=neighbour.OF_FREE_RATE,
    )
