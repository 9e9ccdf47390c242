"""Takes a CPU's measurements through their tries: plan, build, prove, run, judge, and try again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from calib.build.cache import Cache, Result, digest
from calib.build.cpu.retries import RetryBudget, harder
from calib.build.cpu.sampling import Job, Sampler, visit_seconds
from calib.build.cpu.workshop import SECONDS_EACH, Workshop
from calib.build.laboratory import Laboratory, Task, decided, now
from calib.build.progress import Progress
from calib.core.calibration import Attempt, Parameter
from calib.core.errors import MissingTool
from calib.core.isa import architecture
from calib.core.machine import Machine
from calib.core.verdict import Verdict
from calib.methods import timed_methods
from calib.methods.method import Inconclusive, Request, Unsupported
from calib.runners.memory import memory_budget
from calib.toolchain.compiler import Compiler
from calib.validate.attempt import Trial, judge_run, stopped_attempt
from calib.validate.code import check_expected_opcode
from calib.validate.counters import counted_metrics, events_for
from calib.validate.neighbour import QuietRate

SECONDS_FOR_UNPLANNED = 0.3


class CpuLaboratory(Laboratory):
    def __init__(
        self, machine: Machine, compiler: Compiler, cache: Cache, progress: Progress, run: bool
    ) -> None:
        super().__init__(machine, compiler, cache, progress, run)
        self.compiler = compiler
        self.quiet = QuietRate(machine.published_width)
        self._sampler = Sampler(machine.core, self.quiet, cache, progress)
        self._workshop: Workshop | None = None

    @property
    def standard(self) -> float:
        return self.quiet.rate

    def provenance(self, ran: Sequence[Result]) -> dict[str, Any]:
        tools = {"compiler": self.compiler.version}
        if not ran:
            return tools
        page = "huge_page_size" if any(result.huge_pages for result in ran) else "page_size"
        counted = any(result.counted_cycles for result in ran)
        return {
            **tools,
            "page_size": self.machine.facts.get(page),
            "cycle_source": "PMU" if counted else "a chain of dependent adds",
            "probe_rate": max(result.probe_rate for result in ran),
        }

    def result(self, task: Task, reuse: bool) -> Result | None:
        """None again if the probe has since shown that the task's core was shared."""
        result = super().result(task, reuse)
        if result and result.probe_rate:
            self.quiet.raise_to(result.probe_rate)
            if result.probe_rate < (1 - architecture(self.machine.arch).probe_slack) * self.quiet.rate:
                return None
        return result

    def try_each(self, tasks: Sequence[Task], waiting: int) -> None:
        self.worked = True
        budget = memory_budget()
        trials = [(task, trial) for task in tasks if (trial := self._plan(task, budget))]
        if not trials:
            return
        plans = {self._job_key(trial): trial.experiment.run for _, trial in trials}
        running = sum(plan.visits * visit_seconds(plan) for plan in plans.values()) if self.runs else 0
        names = {trial.experiment.benchmark.name for _, trial in trials}
        self.progress.expect(running + SECONDS_EACH * len(names) + SECONDS_FOR_UNPLANNED * waiting)
        self.progress.say(f"compiling and proving {len(names)} benchmarks")
        workshop = self._workshop = self._workshop or Workshop(
            self.cache.workshop, self.machine, self.compiler
        )
        workshop.build((trial.experiment.benchmark for _, trial in trials), self.progress)

        jobs: dict[str, Job] = {}
        for task, trial in trials:
            if self.runs and not self._code_verdict(trial).failed:
                key, binary = self._job_key(trial), workshop.built[trial.experiment.benchmark.name].binary
                jobs.setdefault(key, Job(key, trial.experiment, binary, False, bool(trial.earlier)))
                jobs[key].needed |= task.needed
        if jobs:
            self.progress.say(f"measuring {len(trials)} parameters on core {self.machine.core}")
            last_chances = any(trial.earlier and task.needed for task, trial in trials)
            self._sampler.run(list(jobs.values()), patient=last_chances)
        runs = [(task, trial, jobs.get(self._job_key(trial))) for task, trial in trials]
        retries = RetryBudget(self._sampler.extra_s)
        for task, trial, job in sorted(runs, key=lambda run: run[2].seconds_a_visit if run[2] else 0):
            self._conclude(task, trial, job, retries)

    def _plan(self, task: Task, budget: int) -> Trial | None:
        measure, method = task.measure, timed_methods()[task.measure.method]
        earlier = tuple(self._tries_of(task).attempts)
        variant = len(earlier)
        try:
            experiment = method.plan(Request(task.arguments, self.machine, variant))
        except (Unsupported, Inconclusive) as why:
            self._refuse(task, why)
            return None
        except MissingTool as error:
            raise MissingTool(f"{measure.position}: {error.cause}", error.remedy) from error
        needed = experiment.run.total_memory_bytes
        if self.runs and needed > budget:
            reason = (
                f"it needs {needed >> 20:,} MiB, and a quarter of the free memory is {budget >> 20:,} MiB"
            )
            skipped = Parameter("not_run", None, measure.unit, reason=reason, remedy="free some memory")
            self._finish(task, Result(skipped, {}), False)
            return None
        run = replace(harder(experiment.run, variant), events=events_for(measure.counters))
        described = f"{experiment.variant}; {run.visits} visits of {run.samples} samples or more"
        unit = method.signature.result_unit(task.arguments)
        return Trial(measure, replace(experiment, run=run, variant=described), unit, self.machine, earlier)

    def _job_key(self, trial: Trial) -> str:
        """A variant that only asks for more samples keeps its key, and so adds to the visits made before."""
        plan = replace(trial.experiment.run, visits=0, samples=0)
        return digest(self._context, trial.experiment.benchmark.name, plan)

    def _code_verdict(self, trial: Trial) -> Verdict:
        assert self._workshop
        benchmark = trial.experiment.benchmark
        unexpected = check_expected_opcode(trial.measure.code, benchmark.claims[0])
        return unexpected or self._workshop.built[benchmark.name].verdict

    def _conclude(self, task: Task, trial: Trial, job: Job | None, budget: RetryBudget) -> None:
        code, rate = self._code_verdict(trial), 0.0
        if code.failed:
            attempt = stopped_attempt(trial, {"code": code}, "the code stage failed")
        elif job is None:
            attempt = stopped_attempt(trial, {"code": code}, "not run")
        elif job.failure:
            crash = Verdict.fail(job.failure, "run it by itself, with the command in its source's header")
            attempt = stopped_attempt(
                trial, {"code": code, "stability": crash}, "the benchmark did not finish"
            )
        else:
            attempt, rate = judge_run(trial, code, job.visits, self.quiet.rate)
        tries = self._tries_of(task)
        tries.attempts.append(self._with_evidence(attempt, trial, job, tries.files))

        failure = next((verdict for verdict in attempt.stages.values() if verdict.failed), None)
        unfinished = bool(job and job.failure)
        variants = timed_methods()[task.measure.method].variants
        if failure and not unfinished and len(tries.attempts) < variants:
            if not job or task.needed or budget.affords(job):
                return
            failure = replace(failure, reason=f"{failure.reason} (there was no time for another try)")
        visits = job.visits if job and not unfinished else []
        result = Result(
            decided(task.measure.unit, tries.attempts, failure),
            tries.files,
            now() if visits else "",
            self.quiet.rate if visits else 0,
            rate,
            counted_metrics(visits),
            counted_cycles=any(not visit.no_pmu for visit in visits),
            huge_pages=any(visit.huge_bytes for visit in visits),
            unfinished=unfinished,
        )
        self._finish(task, result, keep=self.runs and not unfinished)

    def _with_evidence(
        self, attempt: Attempt, trial: Trial, job: Job | None, files: dict[str, str]
    ) -> Attempt:
        assert self._workshop
        benchmark = trial.experiment.benchmark
        raw = "".join(f"{line}\n" for line in job.lines) if job else ""
        texts = {
            "source": (f"benchmarks/{benchmark.name}.c", benchmark.source),
            "listing": (f"benchmarks/{benchmark.name}.lst", self._workshop.built[benchmark.name].listing),
            "raw": (f"raw/{benchmark.name}-{digest(raw)[:8]}.jsonl", raw),
        }
        harness = [(f"benchmarks/{name}", text) for name, text in self._workshop.harness.items()]
        files |= {path: self.cache.keep_evidence(text) for path, text in (*texts.values(), *harness) if text}
        source, listing, raw_path = (path if text else "" for path, text in texts.values())
        return replace(attempt, source=source, listing=listing, raw=raw_path)
