"""Concludes a CPU's packed run, whichever calib packed it.

A benchmark's name and arguments say what its samples mean. So a job that has both still answers when this
calib would write other source, and this calib's claim is proved on the binary that ran.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.pack.profiles import full_machine
from calib.backends.cpu.pack.records import RecordedJob
from calib.backends.cpu.render import render_harness
from calib.core.method import Experiment
from calib.core.progress import Progress
from calib.core.trial import Trial
from calib.core.version import VERSION
from calib.pipeline.cache import Cache, Result
from calib.pipeline.cpu.recorded import RecordedLaboratory
from calib.pipeline.laboratory import Task
from calib.pipeline.pack.checksum import cksum
from calib.pipeline.pack.contents import Contents
from calib.places.local.process import job_arguments


class CpuReplay(RecordedLaboratory):
    """`checksums` are those of every file that was packed."""

    def __init__(
        self, raw: Path, contents: Contents, checksums: Collection[str], cache: Cache, progress: Progress
    ) -> None:
        super().__init__(raw, cache, progress)
        self._contents, self._checksums = contents, frozenset(checksums)
        self._own_harness = render_harness(Assembler(full_machine(self.machine.arch)))
        self._with_other_source: set[str] = set()
        self._by_name: dict[tuple[str, str], list[RecordedJob]] = defaultdict(list)
        for job in self._jobs.values():
            self._by_name[re.sub(r"-\d+$", "", job.stem), job.arguments].append(job)

    def _find(self, experiment: Experiment) -> RecordedJob | None:
        exact = super()._find(experiment)
        if exact or self._was_packed(experiment):
            return exact
        namesakes = self._by_name[experiment.benchmark.name, " ".join(job_arguments(experiment.run))]
        return namesakes[0] if len(namesakes) == 1 else None

    def _was_packed(self, experiment: Experiment) -> bool:
        return cksum(experiment.benchmark.source.encode(errors="replace")) in self._checksums

    def _replay(self, task: Task, trial: Trial[Experiment]) -> None:
        experiment, job = trial.experiment, self._find(trial.experiment)
        if job is None and not (self._was_packed(experiment) and self._contents.calib_version == VERSION):
            self._finish(task, self._contents.not_run(task.measure.unit), False)
            return
        if job and job.source != experiment.benchmark.source:
            self._with_other_source.add(task.key)
            experiment = replace(experiment, benchmark=replace(experiment.benchmark, source=job.source))
        super()._replay(task, replace(trial, experiment=experiment))

    def _finish(self, task: Task, result: Result, keep: bool) -> None:
        if task.key in self._with_other_source or self._own_harness != self._contents.harness:
            result = self._contents.credited(result, self.cache, self._own_harness)
        super()._finish(task, result, keep)
