"""Visits a CPU's benchmarks, waits for neighbours to leave, and makes up for the visits that they spoil."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from calib.backends.cpu.arguments import process_for
from calib.core.benchmark import RunPlan
from calib.core.errors import CalibError
from calib.core.method import Experiment
from calib.core.protocols.place import Workspace
from calib.core.records import Malformed
from calib.core.samples import Visit, parse_visit
from calib.places.local.place import Job, visit_each, visit_in_rounds
from calib.places.local.process import Hung, RunFailed
from calib.places.local.turns import machine_turn
from calib.validate.estimate import sort_samples, visits_needed
from calib.validate.neighbour import QuietRate

# Waiting for neighbours to leave: in the first batch, in a later one, and in making up disturbed visits.
WAITING_S = 5.0
WAITING_PER_BATCH_S = 1.0
WAITING_TO_MAKE_UP_S = 3.0
SHORTEST_PATIENCE_MS = 3
MAKE_UP_VISITS = 5
# All waiting, making up and retrying in a build. Past this, only jobs that the build needs get any more.
EXTRA_S = 13.0
DEAR_VISIT_S = 0.03
MOST_HANGS = 5


@dataclass
class BenchmarkJob(Job):
    """One benchmark under one plan. Measurements that ask for the same share it."""

    sampler: "Sampler"
    experiment: Experiment
    binary: Path
    needed: bool
    is_retry: bool
    visits: list[Visit] = field(default_factory=list)
    seconds_a_visit: float = 0

    def visit(self) -> str:
        return self.sampler.visit(self)

    def take_up(self, output: str) -> None:
        try:
            visit = parse_visit(output)
        except Malformed:
            return
        if tuple(run.point for run in visit.points) == self.experiment.points:
            self.outputs.append(output)
            self.visits.append(visit)
            self.sampler.quiet.observe(visit)


def visit_seconds(plan: RunPlan) -> float:
    """A rough guess, for the progress bar."""
    sampling = len(plan.points) * (plan.samples + 3) * (4 * plan.span_ns + 30_000) * 1e-9
    return 0.004 + sampling + plan.memory_bytes * 6e-10 + (plan.idle_ms + plan.busy_ms) / 1000


class Sampler:
    def __init__(self, core: int, quiet: QuietRate, workspace: Workspace) -> None:
        self.core, self.quiet, self._workspace = core, quiet, workspace
        self._waiting_s = WAITING_S
        self._hangs = 0
        self.extra_s = EXTRA_S

    def job(
        self, key: str, experiment: Experiment, binary: Path, needed: bool = True, is_retry: bool = False
    ) -> BenchmarkJob:
        visits, seconds = experiment.run.visits, visit_seconds(experiment.run)
        return BenchmarkJob(
            self, experiment, binary, needed, is_retry, key=key, planned=visits, seconds=seconds
        )

    @machine_turn()
    def run(self, jobs: Sequence[BenchmarkJob], patient: bool = False) -> None:
        """A `patient` batch holds retries that the build cannot do without."""
        self._waiting_s = max(self._waiting_s, WAITING_S if patient else WAITING_PER_BATCH_S)
        visit_in_rounds(jobs, self._workspace)
        self._waiting_s = max(self._waiting_s, WAITING_S if patient else WAITING_TO_MAKE_UP_S)
        for _ in range(MAKE_UP_VISITS):
            jobs = [job for job in jobs if self._too_disturbed(job)]
            visit_each(jobs, self._workspace)

    def visit(self, job: BenchmarkJob) -> str:
        plan, had = job.experiment.run, len(job.visits)
        # A team may wait in vain, since all of its cores must be quiet at once.
        share = 1 / 200 if plan.team else 1 / 30
        patience_ms = int(max(SHORTEST_PATIENCE_MS, 1000 * share * self._waiting_s * self._may_wait(job)))
        process = process_for(job.binary, plan, self.core, had + 1, self.quiet.rate, patience_ms)
        started = time.monotonic()
        try:
            output = self._workspace.host.run(process)
        except RunFailed as error:
            job.failure = str(error)
            self._hangs += isinstance(error, Hung) and not plan.confined  # a fill says nothing of the machine
            if self._hangs == MOST_HANGS:
                raise CalibError(
                    f"{MOST_HANGS} benchmarks have hung, the last being {job.binary.name}",
                    "earlier results are kept; run `calib doctor`, then build again to go on",
                ) from error
            return ""
        seconds = time.monotonic() - started
        job.seconds_a_visit = min(job.seconds_a_visit or math.inf, seconds)
        job.take_up(output)
        if len(job.visits) == had:
            job.failure = "the benchmark ended without printing its samples"
            return ""
        waited_s = job.visits[-1].waited_ns * 1e-9
        self._waiting_s -= waited_s
        self.extra_s -= seconds if job.is_retry or had >= plan.visits else waited_s
        return output

    def _too_disturbed(self, job: BenchmarkJob) -> bool:
        to_come = job.planned + MAKE_UP_VISITS - len(job.visits)
        if job.failure or to_come <= 0 or not self._may_wait(job):
            return False
        usable = sort_samples(job.experiment, job.visits, self.quiet.rate).fewest_visits(
            job.experiment.points
        )
        lacking = visits_needed(job.experiment) - usable
        # A dear one is given up when half of the visits still to come would not be enough.
        return lacking > 0 and not (job.seconds_a_visit > DEAR_VISIT_S and lacking > (to_come + 1) // 2)

    def _may_wait(self, job: BenchmarkJob) -> bool:
        return job.needed or self.extra_s > 0
