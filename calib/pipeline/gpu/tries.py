"""Takes a GPU's measurements through their tries: plan, build, prove, observe, and try again."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from calib.backends.cuda.architecture import Chip
from calib.backends.cuda.methods import gpu_methods
from calib.backends.cuda.methods.own_kernel import read_source
from calib.backends.cuda.methods.render import harness_files
from calib.backends.cuda.planning import plan
from calib.backends.cuda.proofs import Proofs
from calib.backends.gpu.method import GpuExperiment
from calib.core.calibration import Attempt
from calib.core.checked_spec import Measure
from calib.core.method import Inconclusive, Unsupported
from calib.core.progress import Progress
from calib.core.trial import Trial
from calib.core.verdict import Verdict
from calib.pipeline.cache import Cache, Result, digest
from calib.pipeline.laboratory import Laboratory, Task, decided
from calib.report.wording import counted
from calib.validate.attempt import stopped_attempt

SECONDS_A_KERNEL = 0.15
GpuTrial = Trial[GpuExperiment]


@dataclass(frozen=True)
class Observed:
    """What came of one trial. With no `date`, nothing ran to its end."""

    attempt: Attempt
    raw: str = ""
    date: str = ""
    metrics: Mapping[str, float] = field(default_factory=dict)
    crashed: bool = False


class KernelLaboratory(Laboratory):
    """What a card and a simulator share. `place` is whatever of theirs decides a result."""

    def __init__(
        self, chip: Chip, proofs: Proofs, place: object, cache: Cache, progress: Progress, run: bool
    ) -> None:
        super().__init__(chip.machine, (proofs.bench.compiler, chip.table, place), cache, progress, run)
        self.chip, self.proofs = chip, proofs

    @property
    def table(self) -> str:
        return self.chip.table

    @abstractmethod
    def _seconds_to_observe(self, trials: Sequence[GpuTrial]) -> float: ...

    @abstractmethod
    def _observe(self, trials: Sequence[GpuTrial]) -> list[Observed]:
        """Runs trials whose code is proved, and judges each."""

    @abstractmethod
    def _is_worth_trying(self, other_code: bool, last: Observed) -> bool:
        """Whether a try that failed should be followed by another."""

    def _check_runnable(self, trial: GpuTrial) -> None:
        """Raises Unsupported for proved code that cannot run here."""

    def task(self, measure: Measure, arguments: Mapping[str, float | str], built_on: bool) -> Task:
        """A user's kernel is part of what decides its result."""
        task = super().task(measure, arguments, built_on)
        file = arguments.get("file")
        return replace(task, key=digest(task.key, read_source(str(file)))) if file else task

    def try_each(self, tasks: Sequence[Task], waiting: int) -> None:
        self.worked = True
        trials = [(task, trial) for task in tasks if (trial := self._plan(task))]
        kernels = len({trial.experiment.file for _, trial in trials})
        if not kernels:
            return
        observing = self._seconds_to_observe([trial for _, trial in trials])
        self.progress.expect(SECONDS_A_KERNEL * kernels + self.runs * observing)
        self.progress.say(f"compiling and proving {kernels} kernels for {self.machine.arch}")
        self.proofs.add([trial.experiment for _, trial in trials])
        self.progress.advance(SECONDS_A_KERNEL * kernels)

        ready = [(task, trial) for task, trial in trials if self._is_to_run(task, trial)]
        if ready:
            self.progress.say(f"measuring {counted(len(ready), 'parameter')} on {self.machine.device}")
            for (task, trial), seen in zip(ready, self._observe([trial for _, trial in ready]), strict=True):
                self._conclude(task, trial, seen)

    def _is_to_run(self, task: Task, trial: GpuTrial) -> bool:
        """A try that is not to run ends here."""
        code = self._code_verdict(trial)
        try:
            if not code.failed:
                self._check_runnable(trial)
        except Unsupported as why:
            self._refuse(task, why)
            return False
        if code.failed or not self.runs:
            reason = "the code stage failed" if code.failed else "not run"
            self._conclude(task, trial, Observed(stopped_attempt(trial, {"code": code}, reason)))
        return self.runs and not code.failed

    def _plan(self, task: Task) -> GpuTrial | None:
        earlier = tuple(self._tries_of(task).attempts)
        try:
            experiment = plan(task.measure, task.arguments, self.chip, len(earlier))
        except (Unsupported, Inconclusive) as why:
            self._refuse(task, why)
            return None
        unit = gpu_methods()[task.measure.method].signature.result_unit(task.arguments)
        return Trial(task.measure, experiment, unit, self.machine, earlier)

    def _code_verdict(self, trial: GpuTrial) -> Verdict:
        expected, claim = trial.measure.code, trial.experiment.kernel.claim
        proof = self.proofs[trial.experiment]
        verdict, listing = proof.verdict, proof.listing
        opcodes = set(re.findall(r"\b[A-Z][\w.]+", listing))
        timed = [claim.op, *(op for op in opcodes if any(re.fullmatch(p.opcode, op) for p in claim.lowering))]
        if (
            expected
            and not verdict.failed
            and not any(f"{op}.".lower().startswith(f"{expected}.".lower()) for op in timed)
        ):
            cause = f"the spec expects `{expected}`, but the kernel times {', '.join(sorted(timed))}"
            return Verdict.fail(cause, "correct `expect code`")
        return verdict

    def _conclude(self, task: Task, trial: GpuTrial, seen: Observed) -> None:
        tries = self._tries_of(task)
        tries.attempts.append(self._with_evidence(seen.attempt, trial.experiment, seen.raw, tries.files))
        failure = next((verdict for verdict in seen.attempt.stages.values() if verdict.failed), None)
        if failure and self._has_another_try(task, trial, seen):
            return
        result = Result(
            decided(task.measure.unit, tries.attempts, failure, self.machine),
            tries.files,
            seen.date,
            counted_metrics=seen.metrics,
            counted_cycles=bool(seen.metrics),
            unfinished=seen.crashed,
        )
        self._finish(task, result, keep=self.runs and not seen.crashed)

    def _has_another_try(self, task: Task, trial: GpuTrial, last: Observed) -> bool:
        variant = len(trial.earlier) + 1
        if trial.experiment.confined and last.attempt.stages["code"].failed:
            return False  # it goes back to its author
        if variant >= gpu_methods()[task.measure.method].variants:
            return False
        following = plan(task.measure, task.arguments, self.chip, variant)
        return self._is_worth_trying(following.file != trial.experiment.file, last)

    def _with_evidence(
        self, attempt: Attempt, experiment: GpuExperiment, raw: str, files: dict[str, str]
    ) -> Attempt:
        name = experiment.file
        source, listing = f"benchmarks/{name}.cu", f"benchmarks/{name}.lst"
        texts = {f"benchmarks/{path}": text for path, text in harness_files().items()}
        texts |= {source: experiment.kernel.source, listing: self.proofs[experiment].listing}
        raw_path = f"raw/{name}-{digest(raw)[:8]}.jsonl" if raw else ""
        files |= {
            path: self.cache.keep_evidence(text) for path, text in (*texts.items(), (raw_path, raw)) if text
        }
        return replace(attempt, source=source, listing=listing if texts[listing] else "", raw=raw_path)
