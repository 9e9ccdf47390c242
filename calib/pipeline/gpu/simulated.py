"""Measures on Accel-Sim: each proved listing becomes a trace, so no GPU is needed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from calib.backends.cuda.architecture import Chip, chip_of
from calib.backends.cuda.proofs import Proofs
from calib.backends.cuda.toolchain.toolkit import find_toolkit
from calib.backends.gpu.launch import FORMAT, LaunchRun
from calib.backends.gpu.method import GpuExperiment
from calib.backends.gpu.simulated_stages import REMEDY, judge_simulated, timing_of
from calib.core.benchmark import Point
from calib.core.checked_spec import Target
from calib.core.errors import BadInput
from calib.core.machine import Machine
from calib.core.method import Unsupported
from calib.core.progress import Progress
from calib.core.records import to_json
from calib.core.verdict import Verdict
from calib.pipeline.cache import Cache, Result
from calib.pipeline.gpu.live import LiveBench
from calib.pipeline.gpu.tries import GpuTrial, KernelLaboratory, Observed
from calib.pipeline.laboratory import Laboratory, now
from calib.places.simulated.runner import Runner
from calib.simulators.accelsim.given_config import TOLD_WHEN_BLIND, AccelsimConfig, read_config
from calib.simulators.accelsim.launch import Job, Program, program_of, run_job
from calib.simulators.accelsim.running import version_of
from calib.simulators.accelsim.statistics import metrics_of
from calib.validate.attempt import not_yet, stopped_attempt
from calib.validate.counters import check_counters

SECONDS_A_LAUNCH, SECONDS_ON_EVERY_SM, LAUNCHES_IN_A_SEARCH = 0.5, 10, 10


class AccelsimPlace:
    """A target on one simulator. Its laboratories share their kernels, each compiled and proved once."""

    def __init__(self, target: Target, runner: Runner, cache: Cache, progress: Progress) -> None:
        if "arch" not in target.options:
            raise BadInput(
                f"{target.position}: '{target.name}' is simulated, so no card can say what to compile for",
                "name its architecture, as in cuda(arch = sm_90a)",
            )
        self.runner, self.cache, self.progress = runner, cache, progress
        self._chip = chip_of(target, None)
        self.proofs = Proofs(LiveBench(find_toolkit(), self._chip.machine.arch, 0, progress))
        self._programs: dict[str, Program] = {}

    @cached_property
    def version(self) -> str:
        return version_of(self.runner)

    def laboratory(self, config: Path | None, run: bool = True, blind: bool = False) -> Laboratory:
        """`config` is a folder or either file of a pair. None gives the emitter's defaults."""
        arch = self._chip.machine.arch
        read = read_config(config, arch)
        facts = {name: value for name, value in read.facts.items() if not blind or name in TOLD_WHEN_BLIND}
        machine = Machine(arch, self.version, frozenset(), facts=facts, simulator=self.runner.simulator.title)
        return AccelsimLaboratory(self, replace(self._chip, machine=machine), read, run)

    def program(self, experiment: GpuExperiment) -> Program:
        """Of a kernel that is proved. Raises Unsupported."""
        if experiment.file not in self._programs:
            code = self.proofs[experiment].code
            assert code
            self._programs[experiment.file] = program_of(experiment.kernel.claim, *code)
        return self._programs[experiment.file]


class AccelsimLaboratory(KernelLaboratory):
    def __init__(self, place: AccelsimPlace, chip: Chip, config: AccelsimConfig, run: bool) -> None:
        deciding = (place.runner.simulator.stamp, sorted(config.files.items()))
        super().__init__(chip, place.proofs, deciding, place.cache, place.progress, run)
        self._place, self._config = place, config

    def provenance(self, ran: Sequence[Result]) -> dict[str, Any]:
        tools = {"compiler": self.proofs.bench.compiler, "simulator": self._place.version}
        return {**tools, "cycle_source": "the simulator's count"} if ran else tools

    def _seconds_to_observe(self, trials: Sequence[GpuTrial]) -> float:
        return sum(
            (SECONDS_ON_EVERY_SM if each.simulating.every_sm else SECONDS_A_LAUNCH)
            * (LAUNCHES_IN_A_SEARCH if each.simulating.search else len(each.launches))
            for each in (trial.experiment for trial in trials)
        )

    def _is_worth_trying(self, other_code: bool, last: Observed) -> bool:
        return other_code and not last.crashed

    def _check_runnable(self, trial: GpuTrial) -> None:
        if self._place.program(trial.experiment).accesses and not trial.experiment.simulating.traffic:
            raise Unsupported(
                "a trace needs the address of every access, and calib does not know this kernel's"
            )

    def _observe(self, trials: Sequence[GpuTrial]) -> list[Observed]:
        """In rounds, since a search's next points depend on its last. Equal jobs are run once."""
        runner, done = self._place.runner, dict[Job, LaunchRun]()
        seen: list[dict[Point, LaunchRun]] = [{} for _ in trials]
        while True:
            wanted = [
                self._next_jobs(trial.experiment, runs) for trial, runs in zip(trials, seen, strict=True)
            ]
            if not any(wanted):
                return [self._judged(trial, runs) for trial, runs in zip(trials, seen, strict=True)]
            fresh = dict.fromkeys(job for jobs in wanted for job in jobs.values() if job not in done)
            slowest_first = sorted(fresh, key=lambda job: not job.every_sm)
            finished = runner.each(lambda job: (job, run_job(job, self._config, runner)), slowest_first)
            for job, run in finished:
                done[job] = run
                self.progress.advance(SECONDS_ON_EVERY_SM if job.every_sm else SECONDS_A_LAUNCH)
            for runs, jobs in zip(seen, wanted, strict=True):
                runs |= {point: done[job] for point, job in jobs.items()}

    def _next_jobs(self, experiment: GpuExperiment, runs: Mapping[Point, LaunchRun]) -> dict[Point, Job]:
        if any(run.failure or timing_of(run).cycles <= 0 for run in runs.values()):
            return {}
        search, timings = experiment.simulating.search, {point: timing_of(run) for point, run in runs.items()}
        points = search(timings) if search else experiment.points
        return {point: self._job(experiment, point) for point in points if point not in runs}

    def _job(self, experiment: GpuExperiment, point: Point) -> Job:
        how, launch = experiment.simulating, experiment.launches[point]
        return Job(
            experiment.file,
            experiment.kernel.claim,
            replace(launch, trips=how.trips, span_cycles=0, samples=1),
            how.traffic,
            how.every_sm,
            doubled=experiment.curve is None and launch.mode != "own",
            program=self._place.program(experiment),
        )

    def _judged(self, trial: GpuTrial, runs: Mapping[Point, LaunchRun]) -> Observed:
        experiment, code = trial.experiment, self._code_verdict(trial)
        runs = {point: runs[point] for point in experiment.points if point in runs}
        raw = "".join(json.dumps({"format": FORMAT, **to_json(run)}) + "\n" for run in runs.values())
        if crash := next((run.failure for run in runs.values() if run.failure), ""):
            stages = {"code": code, "stability": Verdict.fail(crash, REMEDY)}
            return Observed(
                stopped_attempt(trial, stages, "the simulation did not finish"), raw, crashed=True
            )
        counted = runs.get(experiment.counted or experiment.points[0])
        metrics = metrics_of(counted.counters, counted.sms) if counted else {}
        counters = check_counters(trial.measure.counters, metrics, not_yet)
        ran = replace(experiment, launches={point: experiment.launches[point] for point in runs})
        attempt = judge_simulated(replace(trial, experiment=ran), code, counters, runs)
        notes = (*attempt.notes, *_shortcuts(experiment, runs), *self._place.program(experiment).notes)
        return Observed(replace(attempt, notes=notes), raw, now(), metrics)


def _shortcuts(experiment: GpuExperiment, runs: Mapping[Point, LaunchRun]) -> list[str]:
    notes = []
    if len(runs) < len(experiment.points):
        notes.append(f"a search simulated {len(runs)} of the {len(experiment.points)} points")
    point, run = next(iter(runs.items()))
    per_sm = experiment.launches[point].blocks_per_sm
    if per_sm and (card := run.blocks // per_sm) > run.sms:
        memory = ", with their share of the memory channels" * experiment.simulating.every_sm
        notes.append(f"simulated on {run.sms} of {card} SMs{memory}")
    return notes
