"""Takes a GPU's measurements through their tries: plan, build, prove, launch, count, judge, and try again."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from calib.build.cache import Cache, Result, digest
from calib.build.gpu.architecture import Chip
from calib.build.gpu.bench import VISITS, Bench, Counts, Line
from calib.build.gpu.live import SECONDS_A_VISIT
from calib.build.gpu.planning import plan
from calib.build.laboratory import Laboratory, Task, decided
from calib.build.progress import Progress
from calib.core.calibration import Attempt
from calib.core.launch import FORMAT, PROBES
from calib.core.listing import Listing
from calib.core.verdict import Verdict
from calib.counters.gpu_metrics import GPU_METRICS, metric_value, ncu_names
from calib.methods.gpu import gpu_methods
from calib.methods.gpu.method import GpuExperiment
from calib.methods.gpu.own_kernel import read_source
from calib.methods.gpu.render import harness_files
from calib.methods.method import Inconclusive, Unsupported
from calib.spec import Measure
from calib.toolchain.cuda import Module
from calib.toolchain.ptx import PtxFunction, read_ptx
from calib.toolchain.sass import read_sass, sass_text
from calib.validate.attempt import Trial, not_yet, stopped_attempt
from calib.validate.counters import check_counters
from calib.validate.gpu.attempt import Visit, failure_of, judge_launches
from calib.validate.gpu.code import check_kernel

SECONDS_A_KERNEL = 0.15
GpuTrial = Trial[GpuExperiment]


class GpuLaboratory(Laboratory):
    def __init__(self, chip: Chip, bench: Bench, cache: Cache, progress: Progress, run: bool) -> None:
        card = (chip.card.identity, chip.card.driver) if chip.card else None
        super().__init__(chip.machine, (bench.compiler, chip.table, card), cache, progress, run)
        self.chip, self.bench = chip, bench
        self._proofs: dict[str, tuple[Verdict, str]] = {}

    def provenance(self, ran: Sequence[Result]) -> dict[str, Any]:
        tools = {"compiler": self.bench.compiler}
        if not (ran and self.chip.card):
            return tools
        return {**tools, "driver": self.chip.card.driver_version, "cycle_source": "the SMs' own clocks"}

    def task(self, measure: Measure, arguments: Mapping[str, float | str], built_on: bool) -> Task:
        """A user's kernel is part of what decides its result."""
        task = super().task(measure, arguments, built_on)
        file = arguments.get("file")
        return replace(task, key=digest(task.key, read_source(str(file)))) if file else task

    def try_each(self, tasks: Sequence[Task], waiting: int) -> None:
        self.worked = True
        trials = [(task, trial) for task in tasks if (trial := self._plan(task))]
        experiments = [trial.experiment for _, trial in trials]
        kernels = len({each.file for each in experiments})
        if not kernels:
            return
        self.progress.expect(SECONDS_A_KERNEL * kernels + self.runs * VISITS * SECONDS_A_VISIT)
        self.progress.say(f"compiling and proving {kernels} kernels for {self.machine.arch}")
        modules = self.bench.modules(experiments)
        self._proofs |= {
            e.file: _prove(e, modules[e.file]) for e in experiments if e.file not in self._proofs
        }
        self.progress.advance(SECONDS_A_KERNEL * kernels)

        proved = [trial for _, trial in trials if self.runs and not self._code_verdict(trial).failed]
        visits: list[dict[str, Line]] = []
        if proved:
            self.progress.say(f"measuring {len(proved)} parameters on {self.machine.device}")
            visits = self.bench.visits([trial.experiment for trial in proved])
        runs = [{key: line.run for key, line in visit.items()} for visit in visits]
        counts = self._count([trial for trial in proved if not failure_of(trial.experiment, runs)])
        for task, trial in trials:
            self._conclude(task, trial, visits, runs, counts)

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
        verdict, listing = self._proofs[trial.experiment.file]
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

    def _count(self, trials: Sequence[GpuTrial]) -> Counts | Verdict:
        wanting = [trial for trial in trials if trial.measure.counters]
        metrics = sorted({each.metric for trial in wanting for each in trial.measure.counters})
        counters = ncu_names(metrics, self.machine.arch)
        if not counters:
            return Verdict.skip(f"the counters of {self.machine.arch} are not known")
        self.progress.say(f"counting {len(wanting)} launches with Nsight Compute")
        return self.bench.counts([trial.experiment for trial in wanting], counters)

    def _conclude(
        self,
        task: Task,
        trial: GpuTrial,
        visits: Sequence[Mapping[str, Line]],
        runs: Sequence[Visit],
        counts: Counts | Verdict,
    ) -> None:
        experiment, code = trial.experiment, self._code_verdict(trial)
        ran = self.runs and not code.failed
        crash = failure_of(experiment, runs) if ran else ""
        values = (
            {} if isinstance(counts, Verdict) or not ran else counts.get(experiment.counted_launch.key, {})
        )
        seen = {name: metric_value(name, self.machine.arch, values) for name in GPU_METRICS}
        metrics = {name: value for name, value in seen.items() if value is not None}
        if not ran:
            attempt = stopped_attempt(
                trial, {"code": code}, "the code stage failed" if code.failed else "not run"
            )
        elif crash:
            stages = {"code": code, "stability": Verdict.fail(crash, "run `calib doctor`, and build again")}
            attempt = stopped_attempt(trial, stages, "the kernel did not finish")
        else:
            skipped = isinstance(counts, Verdict) and trial.measure.counters
            counters = counts if skipped else check_counters(trial.measure.counters, metrics, not_yet)
            assert isinstance(counters, Verdict)
            attempt = judge_launches(trial, code, counters, runs)
        tries = self._tries_of(task)
        raw = _raw_text(experiment, visits, values) if ran else ""
        tries.attempts.append(self._with_evidence(attempt, experiment, raw, tries.files))

        failure = next((verdict for verdict in attempt.stages.values() if verdict.failed), None)
        if failure and self._has_another_try(task, trial, ran):
            return
        result = Result(
            decided(task.measure.unit, tries.attempts, failure, self.machine),
            tries.files,
            self.bench.date() if ran and not crash else "",
            counted_metrics=metrics,
            counted_cycles=bool(metrics),
            unfinished=bool(crash),
        )
        self._finish(task, result, keep=self.runs and not crash)

    def _has_another_try(self, task: Task, trial: GpuTrial, ran: bool) -> bool:
        """Other code, or else the same on a card that can give new samples."""
        variant = len(trial.earlier) + 1
        if variant >= gpu_methods()[task.measure.method].variants:
            return False
        following = plan(task.measure, task.arguments, self.chip, variant)
        return following.file != trial.experiment.file or (ran and self.bench.repeats)

    def _with_evidence(
        self, attempt: Attempt, experiment: GpuExperiment, raw: str, files: dict[str, str]
    ) -> Attempt:
        name = experiment.file
        source, listing = f"benchmarks/{name}.cu", f"benchmarks/{name}.lst"
        texts = {f"benchmarks/{path}": text for path, text in harness_files().items()}
        texts |= {source: experiment.kernel.source, listing: self._proofs[name][1]}
        raw_path = f"raw/{name}-{digest(raw)[:8]}.jsonl" if raw else ""
        files |= {
            path: self.cache.keep_evidence(text) for path, text in (*texts.items(), (raw_path, raw)) if text
        }
        return replace(attempt, source=source, listing=listing if texts[listing] else "", raw=raw_path)


@lru_cache(maxsize=16)
def _functions(module: Module) -> tuple[Mapping[str, Listing], Mapping[str, PtxFunction]]:
    return read_sass(module.sass), read_ptx(module.ptx)


def _prove(experiment: GpuExperiment, module: Module | str) -> tuple[Verdict, str]:
    """The verdict, and the listing for people."""
    if isinstance(module, str):
        return Verdict.fail(f"it does not compile: {module}", "name a newer compiler in NVCC"), ""
    claim, (sass, ptx) = experiment.kernel.claim, _functions(module)
    if claim.function not in sass or claim.function not in ptx:
        return Verdict.fail(f"the compiled code has no {claim.function}"), ""
    return check_kernel(claim, sass[claim.function], ptx[claim.function]), sass_text(sass[claim.function])


def _raw_text(
    experiment: GpuExperiment, visits: Sequence[Mapping[str, Line]], counters: Mapping[str, float]
) -> str:
    """Visit after visit, each between its probes; and last, what ncu counted."""
    keys = [launch.key for launch in (PROBES[0], *experiment.launches.values(), PROBES[1])]
    lines = [visit[key].text for visit in visits for key in keys if key in visit]
    counted = {"format": FORMAT, "launch": experiment.counted_launch.key, "counters": counters}
    return "".join(f"{line}\n" for line in lines + [json.dumps(counted)] * bool(counters))
