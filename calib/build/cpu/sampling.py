"""Runs benchmarks in rounds, so that each one's samples are spread over the whole batch."""

import time
from collections.abc import Sequence

from calib.build.cache import Cache
from calib.build.cpu.job import Job, Wish, visit_seconds
from calib.build.progress import Progress
from calib.core.benchmark import RunPlan
from calib.core.errors import CalibError
from calib.core.records import Malformed
from calib.core.samples import parse_visit
from calib.runners.local import Hung, RunFailed, harness_arguments, run_confined, run_visit
from calib.validate.neighbour import QuietRate

SHORTEST_BATCH_S = 0.8  # so that even one benchmark sees more than one moment
# All waiting, making up and retrying in a build. Past this, only jobs that the build needs get any more.
EXTRA_S = 13.0
KEPT_FOR_RETRIES_S = 1.0
CHEAP_OVERDRAFT_S = 4.0  # early batches spend the budget, and this buys dozens of values in later ones
CHEAP_VISIT_S = 0.02
# Waiting for neighbours to leave: in the first batch, in a later one, and in making up disturbed visits.
WAITING_S = 5.0
WAITING_PER_BATCH_S = 1.0
WAITING_TO_MAKE_UP_S = 3.0
SHORTEST_PATIENCE_MS = 3
MOST_HANGS = 5


class Sampler:
    def __init__(self, core: int, quiet: QuietRate, cache: Cache, progress: Progress) -> None:
        self.core, self.quiet, self.cache, self.progress = core, quiet, cache, progress
        self._waiting_s = WAITING_S
        self._hangs = 0
        self.extra_s = EXTRA_S

    def run(self, jobs: Sequence[Job], patient: bool = False) -> None:
        """A `patient` batch holds retries that the build cannot do without."""
        for job in jobs:
            for line in self.cache.journal(job.key):
                self._accept(job, line)
        self._waiting_s = max(self._waiting_s, WAITING_S if patient else WAITING_PER_BATCH_S)
        self._first_rounds(jobs)
        self._waiting_s = max(self._waiting_s, WAITING_S if patient else WAITING_TO_MAKE_UP_S)
        self._further_rounds(jobs)

    def _first_rounds(self, jobs: Sequence[Job]) -> None:
        had = {job.key: len(job.visits) for job in jobs}
        owed = {job.key: max(int(job.is_retry), job.first_visits - had[job.key]) for job in jobs}
        rounds = max(owed.values(), default=0)
        for done in range(1, rounds + 1):
            started = time.monotonic()
            for job in [j for j in jobs if len(j.visits) < had[j.key] + owed[j.key] * done // rounds]:
                if not job.failure:
                    self._visit(job, job.experiment.run)
                self.progress.advance(visit_seconds(job.experiment.run))
            if done < rounds:
                time.sleep(max(0, started + SHORTEST_BATCH_S / rounds - time.monotonic()))

    def _further_rounds(self, jobs: Sequence[Job]) -> None:
        """For jobs that are needed or within their plans, and the cheapest others that the time allows."""
        wishing = self._wishing(jobs)
        while True:
            chosen, passed_over, left_s = [], [], self.extra_s
            for job, wish in sorted(wishing, key=lambda each: (not each[0].needed, each[1].seconds)):
                if job.is_within_plan:
                    chosen.append((job, wish))
                elif job.needed or wish.seconds <= left_s - _floor_s(job):
                    chosen.append((job, wish))
                    left_s -= wish.seconds
                else:
                    passed_over.append((job, wish))
            if not chosen:
                return
            for job, wish in chosen:
                self._visit(job, wish.plan)
            wishing = passed_over + self._wishing([job for job, _ in chosen])

    def _wishing(self, jobs: Sequence[Job]) -> list[tuple[Job, Wish]]:
        return [(job, wish) for job in jobs if (wish := job.wish(self.quiet.rate))]

    def _visit(self, job: Job, plan: RunPlan) -> None:
        is_extra = not job.is_within_plan
        # A team may wait in vain, since all of its cores must be quiet at once.
        share = (1 / 200 if plan.team else 1 / 30) if job.needed or self.extra_s > 0 else 0
        patience_ms = int(max(SHORTEST_PATIENCE_MS, 1000 * share * self._waiting_s))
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
        if plan == job.experiment.run:
            job.seconds.append(seconds)
        if self._accept(job, line):
            self.cache.add_to_journal(job.key, line)
            waited_s = job.visits[-1].waited_ns * 1e-9
            self._waiting_s -= waited_s
            self.extra_s -= seconds if is_extra else waited_s
        else:
            job.failure = "the benchmark ended without printing its samples"

    def _accept(self, job: Job, line: str) -> bool:
        try:
            visit = parse_visit(line)
        except Malformed:
            return False
        if not job.fits(visit):
            return False
        job.lines.append(line)
        job.visits.append(visit)
        if not job.experiment.run.team:
            self.quiet.observe(visit)
        return True


def _floor_s(job: Job) -> float:
    """What making up the job must leave of the budget."""
    if visit_seconds(job.experiment.run) < CHEAP_VISIT_S:
        return -CHEAP_OVERDRAFT_S
    return 0 if job.is_retry else KEPT_FOR_RETRIES_S
