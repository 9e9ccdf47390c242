"""Measures on a card: launches proved kernels, counts with Nsight Compute, and judges what came back."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from calib.backends.cuda.architecture import Chip
from calib.backends.cuda.bench import VISITS, Bench, Counts, Line
from calib.backends.cuda.metrics import GPU_METRICS, metric_value, ncu_names
from calib.backends.cuda.proofs import Proofs
from calib.backends.gpu.launch import FORMAT, PROBES
from calib.backends.gpu.method import GpuExperiment
from calib.backends.gpu.stages import Visit, failure_of, judge_launches
from calib.core.progress import Progress
from calib.core.verdict import Verdict
from calib.pipeline.cache import Cache, Result
from calib.pipeline.gpu.live import SECONDS_A_VISIT
from calib.pipeline.gpu.tries import GpuTrial, KernelLaboratory, Observed
from calib.validate.attempt import not_yet, stopped_attempt
from calib.validate.counters import check_counters


class GpuLaboratory(KernelLaboratory):
    def __init__(self, chip: Chip, bench: Bench, cache: Cache, progress: Progress, run: bool) -> None:
        card = (chip.card.identity, chip.card.driver) if chip.card else None
        super().__init__(chip, Proofs(bench), card, cache, progress, run)
        self.bench = bench

    def provenance(self, ran: Sequence[Result]) -> dict[str, Any]:
        tools = {"compiler": self.bench.compiler}
        if not (ran and self.chip.card):
            return tools
        return {**tools, "driver": self.chip.card.driver_version, "cycle_source": "the SMs' own clocks"}

    def _seconds_to_observe(self, trials: Sequence[GpuTrial]) -> float:
        return VISITS * SECONDS_A_VISIT

    def _is_worth_trying(self, other_code: bool, last: Observed) -> bool:
        """Other code, or else the same on a card that can give new samples."""
        return other_code or (bool(last.date or last.crashed) and self.bench.repeats)

    def _observe(self, trials: Sequence[GpuTrial]) -> list[Observed]:
        visits = self.bench.visits([trial.experiment for trial in trials])
        runs = [{key: line.run for key, line in visit.items()} for visit in visits]
        counts = self._count([trial for trial in trials if not failure_of(trial.experiment, runs)])
        return [self._judged(trial, visits, runs, counts) for trial in trials]

    def _count(self, trials: Sequence[GpuTrial]) -> Counts | Verdict:
        wanting = [trial for trial in trials if trial.measure.counters]
        metrics = sorted({each.metric for trial in wanting for each in trial.measure.counters})
        counters = ncu_names(metrics, self.machine.arch)
        if not counters:
            return Verdict.skip(f"the counters of {self.machine.arch} are not known")
        self.progress.say(f"counting {len(wanting)} launches with Nsight Compute")
        return self.bench.counts([trial.experiment for trial in wanting], counters)

    def _judged(
        self,
        trial: GpuTrial,
        visits: Sequence[Mapping[str, Line]],
        runs: Sequence[Visit],
        counts: Counts | Verdict,
    ) -> Observed:
        experiment, code = trial.experiment, self._code_verdict(trial)
        values = {} if isinstance(counts, Verdict) else counts.get(experiment.counted_launch.key, {})
        raw = _raw_text(experiment, visits, values)
        if crash := failure_of(experiment, runs):
            stages = {"code": code, "stability": Verdict.fail(crash, "run `calib doctor`, and build again")}
            return Observed(stopped_attempt(trial, stages, "the kernel did not finish"), raw, crashed=True)
        seen = {name: metric_value(name, self.machine.arch, values) for name in GPU_METRICS}
        metrics = {name: value for name, value in seen.items() if value is not None}
        skipped = isinstance(counts, Verdict) and trial.measure.counters
        counters = counts if skipped else check_counters(trial.measure.counters, metrics, not_yet)
        assert isinstance(counters, Verdict)
        return Observed(judge_launches(trial, code, counters, runs), raw, self.bench.date(), metrics)


def _raw_text(
    experiment: GpuExperiment, visits: Sequence[Mapping[str, Line]], counters: Mapping[str, float]
) -> str:
    """Visit after visit, each between its probes; and last, what ncu counted."""
    keys = [launch.key for launch in (PROBES[0], *experiment.launches.values(), PROBES[1])]
    lines = [visit[key].text for visit in visits for key in keys if key in visit]
    counted = {"format": FORMAT, "launch": experiment.counted_launch.key, "counters": counters}
    return "".join(f"{line}\n" for line in lines + [json.dumps(counted)] * bool(counters))
