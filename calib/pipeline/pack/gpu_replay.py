"""Concludes a GPU's packed run, whichever calib packed it.

The modules and launches are read from what was packed. A kernel with the name and the launches that this
calib asks for still answers when its source differs, and this calib's claim is proved on the code that ran.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from calib.backends.cuda.architecture import chip_of
from calib.backends.cuda.launcher import parse_card
from calib.backends.cuda.methods.render import harness_files
from calib.backends.cuda.modules import PLAN, PROBE_MODULE
from calib.backends.cuda.planning import plan
from calib.backends.gpu.launch import Launch
from calib.backends.gpu.method import GpuExperiment
from calib.core.checked_spec import Target
from calib.core.errors import BadInput
from calib.core.progress import Progress
from calib.core.records import from_json
from calib.pipeline.cache import Cache, Result
from calib.pipeline.gpu import packing
from calib.pipeline.gpu.laboratory import GpuLaboratory
from calib.pipeline.gpu.tries import GpuTrial, Observed
from calib.pipeline.laboratory import Task
from calib.pipeline.pack.contents import FILE_NAME, Contents

# The columns of a plan, after the module and whether ncu counts the launch.
NUMBERS = (
    *("buffers", "blocks_per_sm", "threads", "shared_bytes", "carveout", "memory"),
    *("trips", "span_cycles", "samples", "x", "y"),
)


class GpuReplay(GpuLaboratory):
    def __init__(
        self, target: Target, raw: Path, contents: Contents, cache: Cache, progress: Progress
    ) -> None:
        try:
            card = parse_card((raw / "card.json").read_text(encoding="utf-8", errors="replace"))
        except (OSError, ValueError) as error:
            raise BadInput(f"card.json in the raw results: {error}", packing.RUN_AGAIN) from error
        try:
            held = _held(contents.texts)
        except (LookupError, ValueError) as error:
            raise BadInput(f"{FILE_NAME} in the raw results has no whole plan", packing.RUN_AGAIN) from error
        super().__init__(chip_of(target, card), packing.RecordedBench(raw, held), cache, progress, run=True)
        self._contents, self._own_harness = contents, harness_files()
        self._launches = {launch for _, launch in held.plan}
        self._with_other_source: set[str] = set()

    def _has_run(self, experiment: GpuExperiment) -> bool:
        is_packed = f"{experiment.file}.cu" in self._contents.texts
        return is_packed and self._launches.issuperset(experiment.launches.values())

    def _plan(self, task: Task) -> GpuTrial | None:
        if (trial := super()._plan(task)) is None:
            return None
        experiment = trial.experiment
        if not self._has_run(experiment):
            self._finish(task, self._contents.not_run(task.measure.unit), False)
            return None
        source = self._contents.texts[f"{experiment.file}.cu"]
        if source != experiment.kernel.source:
            self._with_other_source.add(task.key)
        return replace(
            trial, experiment=replace(experiment, kernel=replace(experiment.kernel, source=source))
        )

    def _has_another_try(self, task: Task, trial: GpuTrial, last: Observed) -> bool:
        return super()._has_another_try(task, trial, last) and self._has_run(
            plan(task.measure, task.arguments, self.chip, len(trial.earlier) + 1)
        )

    def _finish(self, task: Task, result: Result, keep: bool) -> None:
        if task.key in self._with_other_source or self._own_harness != self._contents.harness:
            result = self._contents.credited(result, self.cache, self._own_harness)
        super()._finish(task, result, keep)


def _held(texts: Mapping[str, str]) -> packing.Contents:
    launches, counted = [], []
    for line in texts[PLAN].splitlines():
        cubin, is_counted, kernel, mode, *numbers = line.split(" ")
        columns = dict(zip(NUMBERS, map(int, numbers), strict=True))
        launch = from_json(Launch, {"kernel": kernel, "mode": mode, **columns})
        launches.append((cubin.removesuffix(".cubin"), launch))
        counted += [launch] * (is_counted == "1")
    names = dict.fromkeys(module for module, _ in launches if module != PROBE_MODULE)
    return packing.Contents((), {name: _files_of(name, texts) for name in names}, launches, counted)


def _files_of(module: str, texts: Mapping[str, str]) -> list[str]:
    """A module only includes its kernels, or else it is a user's own file."""
    included = [re.fullmatch(r'#include "(.+)\.cu"', line) for line in texts[f"{module}.cu"].splitlines()]
    return [each[1] for each in included if each] if all(included) else [module]
