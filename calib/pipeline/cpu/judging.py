"""What a live CPU build and a recorded one share: a task's plan, and the judging of its tries."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from calib.backends.cpu.binaries import Binaries
from calib.backends.cpu.methods import timed_methods
from calib.backends.cpu.sampling import Job
from calib.core.calibration import Attempt, Parameter
from calib.core.checked_spec import Measure
from calib.core.errors import MissingTool
from calib.core.fill import FILL
from calib.core.machine import Machine
from calib.core.method import Experiment, Inconclusive, Request, Unsupported
from calib.core.progress import Progress
from calib.core.samples import Visit
from calib.core.trial import Trial
from calib.core.verdict import Verdict
from calib.pipeline.cache import Cache, Result, digest
from calib.pipeline.laboratory import Laboratory, Task, decided, now
from calib.toolchain.compiler import Compiler
from calib.validate.attempt import judge_run, stopped_attempt
from calib.validate.code import check_expected_opcode
from calib.validate.counters import counted_metrics, events_for
from calib.validate.neighbour import QuietRate


def planned(measure: Measure, request: Request) -> Experiment:
    """Raises what the method raises."""
    try:
        experiment = timed_methods()[measure.method].plan(request)
    except MissingTool as error:
        raise MissingTool(f"{measure.position}: {error.cause}", error.remedy) from error
    run = replace(experiment.run, events=events_for(measure.counters), confined=FILL in request.arguments)
    return replace(experiment, run=run)


class CpuJudge(Laboratory):
    def __init__(
        self,
        machine: Machine,
        compiler: Compiler,
        cache: Cache,
        progress: Progress,
        run: bool,
        system: str = "",
    ) -> None:
        """`system` is whatever else decides a result."""
        super().__init__(machine, (compiler, system), cache, progress, run)
        self.compiler = compiler
        self.quiet = QuietRate(machine)

    @property
    @abstractmethod
    def binaries(self) -> Binaries: ...

    @abstractmethod
    def _bar_to_retry(self, task: Task, job: Job | None) -> str:
        """Why the task's next variant cannot be had. Empty if it can."""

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

    def _plan(self, task: Task) -> Trial[Experiment] | None:
        """The task's next try. None when that ends it."""
        measure, earlier = task.measure, tuple(self._tries_of(task).attempts)
        try:
            experiment = planned(measure, Request(task.arguments, self.machine, len(earlier)))
        except (Unsupported, Inconclusive) as why:
            self._refuse(task, why)
            return None
        unit = timed_methods()[measure.method].signature.result_unit(task.arguments)
        return Trial(measure, experiment, unit, self.machine, earlier)

    def _skip(self, task: Task, reason: str, remedy: str) -> None:
        skipped = Parameter("not_run", None, task.measure.unit, reason=reason, remedy=remedy)
        self._finish(task, Result(skipped, {}), False)

    def _code_verdict(self, trial: Trial[Experiment]) -> Verdict:
        benchmark = trial.experiment.benchmark
        unexpected = check_expected_opcode(trial.measure.code, benchmark.claims[0])
        return unexpected or self.binaries.built[benchmark.name].verdict

    def _judge(
        self, trial: Trial[Experiment], code: Verdict, visits: Sequence[Visit]
    ) -> tuple[Attempt, float]:
        return judge_run(trial, code, visits, self.quiet)

    def _conclude(self, task: Task, trial: Trial[Experiment], job: Job | None) -> None:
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
            attempt, rate = self._judge(trial, code, job.visits)
        tries = self._tries_of(task)
        tries.attempts.append(self._with_evidence(attempt, trial, job, tries.files))

        failure = next((verdict for verdict in attempt.stages.values() if verdict.failed), None)
        unfinished = bool(job and job.failure)
        # A fill whose code is at fault goes back to its author.
        variants = (
            1 if code.failed and FILL in task.arguments else timed_methods()[task.measure.method].variants
        )
        if failure and not unfinished and len(tries.attempts) < variants:
            bar = self._bar_to_retry(task, job)
            if not bar:
                return
            failure = replace(failure, reason=f"{failure.reason} ({bar})")
        visits = job.visits if job and not unfinished else []
        parameter = decided(task.measure.unit, tries.attempts, failure, self.machine)
        result = Result(
            replace(parameter, origin=trial.experiment.between),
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
        self, attempt: Attempt, trial: Trial[Experiment], job: Job | None, files: dict[str, str]
    ) -> Attempt:
        benchmark = trial.experiment.benchmark
        raw = "".join(f"{line}\n" for line in job.lines) if job else ""
        texts = {
            "source": (f"benchmarks/{benchmark.name}.c", benchmark.source),
            "listing": (f"benchmarks/{benchmark.name}.lst", self.binaries.built[benchmark.name].listing),
            "raw": (f"raw/{benchmark.name}-{digest(raw)[:8]}.jsonl", raw),
        }
        harness = [(f"benchmarks/{name}", text) for name, text in self.binaries.harness.items()]
        files |= {path: self.cache.keep_evidence(text) for path, text in (*texts.values(), *harness) if text}
        source, listing, raw_path = (path if text else "" for path, text in texts.values())
        return replace(attempt, source=source, listing=listing, raw=raw_path)
