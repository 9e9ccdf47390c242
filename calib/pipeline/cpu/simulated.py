"""`on gem5(...)` and its like: the same benchmarks, proved here, and run once each in a simulated CPU."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from calib.backends.cpu.binaries import Workshop
from calib.backends.cpu.render import TEMPLATES
from calib.backends.cpu.sampling import Job
from calib.core.calibration import Attempt
from calib.core.errors import BadInput, CalibError, MissingTool
from calib.core.files import write_atomically
from calib.core.machine import Machine
from calib.core.method import Experiment, Request
from calib.core.progress import Progress
from calib.core.records import Malformed
from calib.core.samples import Visit, parse_visit
from calib.core.trial import Trial
from calib.core.verdict import Verdict
from calib.isas.tables import architecture
from calib.pipeline.cache import Cache, Result, digest
from calib.pipeline.cpu.judging import CpuJudge, planned
from calib.pipeline.laboratory import Task
from calib.places.local.process import RunFailed
from calib.places.simulated.runner import Runner, Script, runner_module
from calib.toolchain.compiler import CompileFailed, find_compiler
from calib.validate.simulated import judge_simulation

SECONDS_A_RUN = 2.0
EMPTY_PROGRAM = TEMPLATES / "empty.c"
# They say how large a buffer must be, and check no method's finding.
KNOWN_WHEN_BLIND = ("largest_cache", "all_caches", "core_count", "page_size")


class SimulatedCpu:
    """One simulator and one set of binaries, for any number of systems."""

    def __init__(self, arch: str, runner: Runner, cache: Cache, progress: Progress) -> None:
        self.runner, self.cache, self.progress = runner, cache, progress
        self.compiler = find_compiler(arch)
        features = frozenset(architecture(arch).gem5_features)
        self.module, self._title = runner_module(runner.simulator.name), runner.simulator.title
        self._plain = Machine(arch, self._title, features, simulator=self._title)

    @cached_property
    def workshop(self) -> Workshop:
        return Workshop(self.cache.workshop, self._plain, self.compiler)

    def laboratory(
        self, config: Path | None, run: bool = True, blind: bool = False
    ) -> "SimulatedCpuLaboratory":
        config = config or getattr(self.module, "STOCK", None)
        if config is None:
            raise BadInput(f"{self._title} has no stock system", "name one with `config`")
        script = self.module.read_script(config)
        machine = self.describe(script) if run else self._plain
        if blind:
            machine = replace(machine, facts={name: machine.facts.get(name, 0) for name in KNOWN_WHEN_BLIND})
        return SimulatedCpuLaboratory(self, machine, script, run)

    def describe(self, script: Script) -> Machine:
        """Runs an empty program, so that a system which cannot run is one error and not a hundred."""
        try:
            described = json.loads(self.runner.run(self.module.description_run(script, self._empty_program)))
        except RunFailed as error:
            remedy = (
                f"check that this {self._title} is built for {self._plain.arch}, and runs `SCRIPT BINARY`"
            )
            raise CalibError(f"an empty program does not run: {error}", remedy) from error
        return replace(self._plain, device=f"{self._title} {described['version']}", facts=described["facts"])

    @cached_property
    def _empty_program(self) -> bytes:
        folder = self.cache.workshop.absolute()
        write_atomically(folder / EMPTY_PROGRAM.name, EMPTY_PROGRAM.read_text())
        try:
            self.compiler.run(["-static", EMPTY_PROGRAM.name, "-o", "empty"], folder)
        except CompileFailed as error:
            raise MissingTool(
                f"the programs must be static, and {self.compiler.command[0]} cannot link one: {error}",
                "install the static C library, such as glibc-static",
            ) from error
        return (folder / "empty").read_bytes()


class SimulatedCpuLaboratory(CpuJudge):
    def __init__(self, place: SimulatedCpu, machine: Machine, script: Script, run: bool) -> None:
        system = digest(place.runner.simulator.stamp, script)
        super().__init__(machine, place.compiler, place.cache, place.progress, run, system)
        self._place, self._script = place, script

    @property
    def binaries(self) -> Workshop:
        return self._place.workshop

    def provenance(self, ran: Sequence[Result]) -> dict[str, Any]:
        simulated = {"simulator": self.machine.device, "cycle_source": "the simulator", "kernel": None}
        return {"compiler": self.compiler.version, **(simulated if ran else {})}

    def try_each(self, tasks: Sequence[Task], waiting: int) -> None:
        self.worked = True
        trials = [(task, trial) for task in tasks if (trial := self._plan(task))]
        self.binaries.build((trial.experiment.benchmark for _, trial in trials), self.progress)
        jobs = {
            _key(trial.experiment): self._job(trial.experiment)
            for _, trial in trials
            if self.runs and not self._code_verdict(trial).failed
        }
        if jobs:
            self.progress.expect(SECONDS_A_RUN * (len(jobs) + waiting))
            self.progress.say(f"simulating {len(jobs)} benchmarks in {self.machine.device}")
        # Searches and sweeps go first, so that no core is left with a long one at the end.
        ordered = sorted(
            jobs.values(), key=lambda job: (-job.experiment.searches, -len(job.experiment.points))
        )
        for _ in self._place.runner.each(self._simulate, ordered):
            self.progress.advance(SECONDS_A_RUN)
        for task, trial in trials:
            self._conclude(task, trial, jobs.get(_key(trial.experiment)))

    def _job(self, experiment: Experiment) -> Job:
        return Job(_key(experiment), experiment, self.binaries.built[experiment.benchmark.name].binary)

    def _simulate(self, job: Job) -> None:
        run = self._place.module.benchmark_run(self._script, job.binary.read_bytes(), job.experiment.run)
        try:
            job.lines.append(self._place.runner.run(run))
            job.visits.append(parse_visit(job.lines[0]))
        except (RunFailed, Malformed) as error:
            job.failure = str(error)

    def _judge(
        self, trial: Trial[Experiment], code: Verdict, visits: Sequence[Visit]
    ) -> tuple[Attempt, float]:
        return judge_simulation(trial, code, visits[0])

    def _bar_to_retry(self, task: Task, job: Job | None) -> str:
        following = planned(
            task.measure, Request(task.arguments, self.machine, len(self._tries_of(task).attempts))
        )
        return "another try would run the same" if job and _key(following) == job.key else ""


def _key(experiment: Experiment) -> str:
    return digest(experiment.benchmark.name, experiment.points, experiment.run.events)
