"""Runs benchmarks in rounds, so that each one's samples are spread over the whole batch."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from calib.core.benchmark import RunPlan
from calib.core.errors import CalibError
from calib.core.method import Experiment
from calib.core.progress import Progress
from calib.core.records import Malformed
from calib.core.samples import Visit, parse_visit
from calib.pipeline.cache import Cache
from calib.places.local.process import Hung, RunFailed, harness_arguments, run_confined, run_visit
from calib.places.local.turns import machine_turn
from calib.validate.estimate import sort_samples, visits_needed
from calib.validate.neighbour import QuietRate

SHORTEST_BATCH_S = 0.8  # so that even one benchmark sees more than one moment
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
class Job:
    """One benchmark under one plan. Measurements that ask for the same share it."""

    key: str
    experiment: Experiment
    binary: Path
    needed: bool = True
    is_retry: bool = False
    lines: list[str] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    failure: str = ""
    seconds_a_visit: float = 0


def visit_seconds(plan: RunPlan) -> float:
    """A rough guess, for the progress bar."""
    sampling = len(plan.points) * (plan.samples + 3) * (4 * plan.span_ns + 30_000) * 1e-9
    return 0.004 + sampling + plan.memory_bytes * 6e-10 + (plan.idle_ms + plan.busy_ms) / 1000


class Sampler:
    def __init__(self, core: int, quiet: QuietRate, cache: Cache, progress: Progress) -> None:
        self.core, self.quiet, self.cache, self.progress = core, quiet, cache, progress
        self._waiting_s = WAITING_S
        self._hangs = 0
        self.extra_s = EXTRA_S

    @machine_turn()
    def run(self, jobs: Sequence[Job], patient: bool = False) -> None:
        """A `patient` batch holds retries that the build cannot do without."""
        self._waiting_s = max(self._waiting_s, WAITING_S if patient else WAITING_PER_BATCH_S)
        for job in jobs:
            for line in self.cache.journal(job.key):
                self._accept(job, line)
        had = {job.key: len(job.visits) for job in jobs}
        owed = {job.key: job.experiment.run.visits - had[job.key] for job in jobs}
        rounds = max(owed.values(), default=0)
        for done in range(1, rounds + 1):
            started = time.monotonic()
            self._visit_each([j for j in jobs if len(j.visits) < had[j.key] + owed[j.key] * done // rounds])
            if done < rounds:
                time.sleep(max(0, started + SHORTEST_BATCH_S / rounds - time.monotonic()))
        short = list(jobs)
        self._waiting_s = max(self._waiting_s, WAITING_S if patient else WAITING_TO_MAKE_UP_S)
        for _ in range(MAKE_UP_VISITS):
            short = [job for job in short if self._too_disturbed(job)]
            self._visit_each(short)

    def _too_disturbed(self, job: Job) -> bool:
        plan = job.experiment.run
        if job.failure or len(job.visits) >= plan.visits + MAKE_UP_VISITS or not self._indulges(job):
            return False
        usable = sort_samples(job.experiment, job.visits, self.quiet.rate).fewest_visits(plan.points)
        to_come = plan.visits + MAKE_UP_VISITS - len(job.visits)
        # A dear one is given up when half of the visits still to come would not be enough.
        hopeless = (
            job.seconds_a_visit > DEAR_VISIT_S and visits_needed(job.experiment) - usable > (to_come + 1) // 2
        )
        return usable < visits_needed(job.experiment) and not hopeless

    def _indulges(self, job: Job) -> bool:
        return job.needed or self.extra_s > 0

    def _visit_each(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if not job.failure:
                self._visit(job)
            self.progress.advance(visit_seconds(job.experiment.run))

    def _visit(self, job: Job) -> None:
        plan = job.experiment.run
        # A team may wait in vain, since all of its cores must be quiet at once.
        share = 1 / 200 if plan.team else 1 / 30
        patience_ms = int(max(SHORTEST_PATIENCE_MS, 1000 * share * self._waiting_s * self._indulges(job)))
        started = time.monotonic()
        arguments = harness_arguments(plan, self.core, len(job.visits) + 1, self.quiet.rate, patience_ms)
        try:
            if plan.confined:
                line = run_confined(job.binary, arguments, plan)
            else:
                line = run_visit(job.binary, arguments, plan.total_memory_bytes)
        except RunFailed as error:
            job.failure = str(error)
            self._hangs += isinstance(error, Hung) and not plan.confined  # a fill says nothing of the machine
            if self._hangs == MOST_HANGS:
                raise CalibError(
                    f"{MOST_HANGS} benchmarks have hung, the last being {job.binary.name}",
                    "earlier results are kept; run `calib doctor`, then build again to go on",
                ) from error
            return
        seconds = time.monotonic() - started
        job.seconds_a_visit = min(job.seconds_a_visit or math.inf, seconds)
        if self._accept(job, line):
            self.cache.add_to_journal(job.key, line)
            waited_s = job.visits[-1].waited_ns * 1e-9
            self._waiting_s -= waited_s
            self.extra_s -= seconds if job.is_retry or len(job.visits) > plan.visits else waited_s
        else:
            job.failure = "the benchmark ended without printing its samples"

    def _accept(self, job: Job, line: str) -> bool:
        try:
            visit = parse_visit(line)
        except Malformed:
            return False
        if tuple(run.point for run in visit.points) != job.experiment.run.points:
            return False
        job.lines.append(line)
        job.visits.append(visit)
        self.quiet.observe(visit)
        return True
