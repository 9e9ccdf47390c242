"""Concludes from a packed run.

Each task is planned as a live build on the recorded machine would plan it, and is answered only by a job with
that very source and command line. So a mistake in packing can cost a value, but cannot bend one.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.binaries import Binaries, Built, uncompiled
from calib.backends.cpu.pack.records import RecordedJob, read_compiler, read_jobs, read_machine
from calib.backends.cpu.render import harness_claims
from calib.backends.cpu.sampling import Job
from calib.core.benchmark import Benchmark
from calib.core.checked_spec import Measure
from calib.core.machine import Machine
from calib.core.method import Experiment, Inconclusive, Request, Unsupported
from calib.core.privacy import without_folders
from calib.core.progress import Progress
from calib.core.trial import Trial
from calib.pipeline.cache import Cache, digest
from calib.pipeline.cpu.judging import CpuJudge, planned
from calib.pipeline.laboratory import Task
from calib.pipeline.pack.question import Arguments
from calib.places.local.process import job_arguments
from calib.report.wording import counted
from calib.toolchain.compiler import Compiler


class RecordedBinaries(Binaries):
    def __init__(self, raw: Path, machine: Machine) -> None:
        super().__init__(machine)
        self._raw = raw

    def prove(self, benchmark: Benchmark, job: RecordedJob) -> Built:
        """The harness's rulers are proved too, from the same binary."""
        if benchmark.name in self.built:
            return self.built[benchmark.name]
        binary = self._raw / f"{job.stem}.elf"
        if job.outcome == "uncompiled":
            built = Built(binary, "", uncompiled(job.detail))
        elif not (built := self._prove(binary, harness_claims(Assembler(self.machine)))).verdict.failed:
            self.harness.setdefault("harness/rulers.lst", built.listing)
            built = self._prove(binary, benchmark.claims)
        self.built[benchmark.name] = built
        return built


class RecordedLaboratory(CpuJudge):
    def __init__(self, raw: Path, cache: Cache, progress: Progress) -> None:
        super().__init__(read_machine(raw), Compiler((), read_compiler(raw)), cache, progress, run=True)
        self._binaries = RecordedBinaries(raw, self.machine)
        self._jobs = {(job.source, job.arguments): job for job in read_jobs(raw)}
        self._known: dict[str, bool] = {}
        for one_round in zip_longest(*(job.visits for job in self._jobs.values())):
            for visit in filter(None, one_round):
                self.quiet.observe(visit)

    @property
    def binaries(self) -> RecordedBinaries:
        return self._binaries

    def has_run(self, measure: Measure, arguments: Arguments) -> bool:
        """What the machine does not support needs no run."""
        key = digest(measure.name, sorted(arguments.items()))
        if key not in self._known:
            try:
                self._known[key] = bool(self._find(planned(measure, Request(arguments, self.machine))))
            except (Unsupported, Inconclusive):
                self._known[key] = True
        return self._known[key]

    def try_each(self, tasks: Sequence[Task], waiting: int) -> None:
        self.progress.say(f"proving and concluding {counted(len(tasks), 'parameter')}")
        for task in tasks:
            if trial := self._plan(task):
                self._replay(task, trial)

    def _replay(self, task: Task, trial: Trial[Experiment]) -> None:
        experiment, recorded = trial.experiment, self._find(trial.experiment)
        if recorded is None:
            self._skip(
                task, "the pack has no run that fits this machine", "use `calib build` on that machine"
            )
            return
        if recorded.outcome == "memory":
            self._skip(task, recorded.detail, "free some memory, and repeat `make run`")
            return
        binary = self.binaries.prove(experiment.benchmark, recorded).binary
        failure = without_folders(recorded.detail) if recorded.outcome not in ("ran", "dear") else ""
        if any(
            tuple(run.point for run in visit.points) != experiment.run.points for visit in recorded.visits
        ):
            failure = "the benchmark printed the samples of other points"
        job = Job("", experiment, binary, lines=[*recorded.lines], visits=[*recorded.visits], failure=failure)
        described = f"{experiment.variant}; {len(job.visits)} recorded visits"
        trial = replace(trial, experiment=replace(experiment, variant=described))
        self._conclude(task, trial, None if self._code_verdict(trial).failed else job)

    def _bar_to_retry(self, task: Task, job: Job | None) -> str:
        """A variant that only asks for more visits has had them all."""
        tried = len(self._tries_of(task).attempts)
        try:
            *earlier, following = (
                self._find(planned(task.measure, Request(task.arguments, self.machine, variant)))
                for variant in range(tried + 1)
            )
        except (Unsupported, Inconclusive):
            following = None
        usable = following and following.outcome == "ran" and not any(following is each for each in earlier)
        return "" if usable else "the packed run has no other try"

    def _find(self, experiment: Experiment) -> RecordedJob | None:
        return self._jobs.get((experiment.benchmark.source, " ".join(job_arguments(experiment.run))))
