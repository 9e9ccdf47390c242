"""Times calls with the harness, and has the stability stage judge each figure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from calib.backends.cpu.binaries import LocalBinaries
from calib.backends.cpu.render import LIBRARIES
from calib.backends.cpu.sampling import BenchmarkJob, Sampler
from calib.core.benchmark import Benchmark, Point, RunPlan
from calib.core.machine import Machine
from calib.core.method import Experiment, Finding
from calib.core.progress import Progress
from calib.core.protocols.place import Workspace
from calib.core.samples import Visit
from calib.core.templates import fill
from calib.offload.builder import TEMPLATES
from calib.offload.driver import BUFFER, Case, Library
from calib.offload.findings import Time, Unhandled
from calib.places.local.process import LocalHost
from calib.toolchain.compiler import Compiler
from calib.validate.estimate import estimate, sort_samples
from calib.validate.neighbour import QuietRate
from calib.validate.stability import check_stability

WARM, COLD, BUSY = "warm", "cold", "other cores busy"
SPREAD_LIMITS = {WARM: 0.05, COLD: 0.15, BUSY: 0.15}
SMALLEST_POOL, LARGEST_POOL = 32 << 20, 256 << 20
RESOLUTION = 1 / 400
PATIENCE_S = 12.0


@dataclass(frozen=True)
class Row:
    """A call to time. `setting` is WARM, COLD or BUSY, and `content` is random, zeros or text."""

    function: str
    case: Case
    setting: str = WARM
    content: str = "random"

    @property
    def size(self) -> int:
        return sum(each.size + 1024 for each in self.case if each.kind == BUFFER) + 1024


Key = tuple[Library, Row]


class Stopwatch:
    def __init__(self, folder: Path, machine: Machine, compiler: Compiler) -> None:
        self._folder, self.machine, self._compiler = folder, machine, compiler
        self._quiet, self._numbers = QuietRate(machine), count()
        self._sampler = Sampler(machine.core, self._quiet, Workspace(folder, Progress(), LocalHost()))
        LocalBinaries(folder, machine, compiler)

    def renew_patience(self) -> None:
        """Waiting for neighbours to leave and timing again share this allowance."""
        self._sampler.extra_s = PATIENCE_S

    def times(self, wanted: Sequence[Key], is_retry: bool = False) -> dict[Key, Time]:
        """The versions of one call are timed one after the other, so that they meet the same machine."""
        settings = dict.fromkeys(row.setting for _, row in wanted)
        groups = [list(dict.fromkeys(key for key in wanted if key[1].setting == each)) for each in settings]
        jobs = [self.job(each, is_retry) for each in groups]
        self._sampler.run(jobs, patient=True)
        found: dict[Key, Time] = {}
        for keys, job in zip(groups, jobs, strict=True):
            if job.failure:
                raise Unhandled(f"it could not be timed: {job.failure}")
            found |= dict(zip(keys, self._judged(job, SPREAD_LIMITS[keys[0][1].setting]), strict=True))
        return found

    def times_with_retry(self, wanted: Sequence[Key]) -> dict[Key, Time]:
        """A call with a rejected version is timed once more, in all of its versions."""
        found = self.times(wanted)
        rejected = {row for (_, row), time in found.items() if time.ns is None}
        if not rejected or self._sampler.extra_s <= 0:
            return found
        again = self.times([key for key in wanted if key[1] in rejected], is_retry=True)
        still = {row for (_, row), time in again.items() if time.ns is None}
        return found | {key: time for key, time in again.items() if key[1] not in still}

    def job(self, keys: Sequence[Key], is_retry: bool = False) -> BenchmarkJob:
        """All of the rows have one setting."""
        libraries, rows = (_numbered([key[at] for key in keys]) for at in (0, 1))
        setting, memory = keys[0][1].setting, max(row.size for _, row in keys)
        if setting == COLD:
            pool = 2 * int(self.machine.facts.get("largest_cache", 0))
            memory = max(2 * memory, min(max(pool, SMALLEST_POOL), LARGEST_POOL))
        name, memory = f"timed{next(self._numbers)}", memory + -memory % 64
        source = fill(
            TEMPLATES, "timed.c", rows=rows, libraries=libraries, memory_bytes=memory, is_cold=setting == COLD
        )
        (self._folder / f"{name}.c").write_text(source)
        self._compiler.run(["-O2", f"{name}.c", "harness.o", "-o", name, *LIBRARIES, "-ldl"], self._folder)
        plan = RunPlan(
            tuple((libraries[library], rows[row]) for library, row in keys),
            memory,
            self.machine.peers if setting == BUSY else (),
            visits=7,
            samples=4,
            span_ns=10_000 if setting == WARM else 20_000,
            shares_core=setting == BUSY,
            confined=True,
        )
        experiment = Experiment(name, Benchmark(name, source, (), ()), plan, lambda _: Finding(0))
        return self._sampler.job(name, experiment, self._folder / name, needed=False, is_retry=is_retry)

    def _judged(self, job: BenchmarkJob, limit: float) -> Iterator[Time]:
        for at, point in enumerate(job.experiment.points):
            visits = [replace(each, points=(each.points[at],)) for each in job.visits]
            yield self._time(_of_point(job.experiment, point, limit), visits)

    def _time(self, experiment: Experiment, visits: Sequence[Visit]) -> Time:
        samples = sort_samples(experiment, visits, self._quiet.rate)
        result = estimate(experiment, samples, RESOLUTION)
        verdict = check_stability(experiment, visits, samples, result)
        if result.finding and not verdict.failed:
            ns, low, high = (round(each, 3) for each in (result.finding.value, *result.interval))
            return Time(ns, (low, high), ns)
        runs = [each.points[0] for each in visits]
        seen = sorted(sample.twice / 2 / run.trips for run in runs for sample in run.samples)
        return Time(None, None, round(seen[len(seen) // 4], 3), verdict.reason)


def _of_point(experiment: Experiment, point: Point, limit: float) -> Experiment:
    return replace(
        experiment,
        run=replace(experiment.run, points=(point,)),
        conclude=lambda timings: Finding(timings[point].ns),
        spread_limit=limit,
    )


def _numbered(items: Sequence[object]) -> Mapping[object, int]:
    return {each: at for at, each in enumerate(dict.fromkeys(items))}
