"""Takes a CPU's measurements through their tries: plan, build, prove, run, judge, and try again."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property

from calib.backends.cpu.binaries import SECONDS_EACH, Workshop
from calib.backends.cpu.retries import RetryBudget, harder
from calib.backends.cpu.sampling import Job, Sampler, visit_seconds
from calib.core.machine import Machine
from calib.core.method import Experiment
from calib.core.progress import Progress
from calib.core.trial import Trial
from calib.isas.tables import architecture
from calib.pipeline.cache import Cache, Result, digest
from calib.pipeline.cpu.judging import CpuJudge
from calib.pipeline.laboratory import Task
from calib.places.local.confinement import sandbox
from calib.places.local.memory import memory_budget
from calib.places.local.turns import machine_turn
from calib.report.wording import counted
from calib.toolchain.compiler import Compiler

SECONDS_FOR_UNPLANNED = 0.3


class CpuLaboratory(CpuJudge):
    def __init__(
        self, machine: Machine, compiler: Compiler, cache: Cache, progress: Progress, run: bool
    ) -> None:
        super().__init__(machine, compiler, cache, progress, run)
        self._sampler = Sampler(machine.core, self.quiet, cache, progress)
        self._retries = RetryBudget(0)

    @cached_property
    def binaries(self) -> Workshop:
        return Workshop(self.cache.workshop, self.machine, self.compiler)

    @property
    def standard(self) -> float:
        return self.quiet.rate

    def result(self, task: Task, reuse: bool) -> Result | None:
        """None again if the probe has since shown that the task's core was shared."""
        result = super().result(task, reuse)
        if result and result.probe_rate:
            self.quiet.raise_to(result.probe_rate)
            if result.probe_rate < (1 - architecture(self.machine.arch).probe_slack) * self.quiet.rate:
                return None
        return result

    def try_each(self, tasks: Sequence[Task], waiting: int) -> None:
        """Compiling is part of the turn, since it would disturb another build's timings."""
        with machine_turn() if self.runs else nullcontext():
            self._try_each(tasks, waiting)

    def _try_each(self, tasks: Sequence[Task], waiting: int) -> None:
        self.worked = True
        budget = memory_budget()
        trials = [(task, trial) for task in tasks if (trial := self._affordable(task, budget))]
        if not trials:
            return
        plans = {self._job_key(trial): trial.experiment.run for _, trial in trials}
        running = sum(plan.visits * visit_seconds(plan) for plan in plans.values()) if self.runs else 0
        names = {trial.experiment.benchmark.name for _, trial in trials}
        self.progress.expect(running + SECONDS_EACH * len(names) + SECONDS_FOR_UNPLANNED * waiting)
        self.progress.say(f"compiling and proving {counted(len(names), 'benchmark')}")
        workshop = self.binaries
        workshop.build((trial.experiment.benchmark for _, trial in trials), self.progress)

        jobs: dict[str, Job] = {}
        for task, trial in trials:
            if self.runs and not self._code_verdict(trial).failed:
                key, binary = self._job_key(trial), workshop.built[trial.experiment.benchmark.name].binary
                jobs.setdefault(key, Job(key, trial.experiment, binary, False, bool(trial.earlier)))
                jobs[key].needed |= task.needed
        if jobs:
            self.progress.say(f"measuring {counted(len(trials), 'parameter')} on core {self.machine.core}")
            last_chances = any(trial.earlier and task.needed for task, trial in trials)
            self._sampler.run(list(jobs.values()), patient=last_chances)
        runs = [(task, trial, jobs.get(self._job_key(trial))) for task, trial in trials]
        self._retries = RetryBudget(self._sampler.extra_s)
        for task, trial, job in sorted(runs, key=lambda run: run[2].seconds_a_visit if run[2] else 0):
            self._conclude(task, trial, job)

    def _affordable(self, task: Task, budget: int) -> Trial[Experiment] | None:
        trial = self._plan(task)
        if trial is None:
            return None
        experiment, needed = trial.experiment, trial.experiment.run.total_memory_bytes
        if self.runs and needed > budget:
            reason = (
                f"it needs {needed >> 20:,} MiB, and a quarter of the free memory is {budget >> 20:,} MiB"
            )
            self._skip(task, reason, "free some memory")
            return None
        run = harder(experiment.run, len(trial.earlier))
        described = f"{experiment.variant}; {run.visits} visits of {run.samples} samples or more"
        if self.runs and run.confined:
            described += ", under bubblewrap" if sandbox(self.cache.workshop) else ", with no sandbox"
        return replace(trial, experiment=replace(experiment, run=run, variant=described))

    def _bar_to_retry(self, task: Task, job: Job | None) -> str:
        affordable = not job or task.needed or self._retries.affords(job)
        return "" if affordable else "there was no time for another try"

    def _job_key(self, trial: Trial[Experiment]) -> str:
        """A variant that only asks for more samples keeps its key, and so adds to the visits made before."""
        plan = replace(trial.experiment.run, visits=0, samples=0)
        return digest(self._context, trial.experiment.benchmark.name, plan)
