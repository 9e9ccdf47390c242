"""Measures a card of this machine: launches proved kernels, and counts with Nsight Compute."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from calib.backends.cuda.architecture import Chip, card_for, chip_of
from calib.backends.cuda.counting import NCU_OPTIONS, NO_NCU, counters_for, read_counts, unknown_counters
from calib.backends.cuda.launcher import LAUNCHER, build_launcher, run_launcher
from calib.backends.cuda.modules import PLAN, LocalModules, plan_text, planned
from calib.backends.cuda.suite import CudaSuite, GpuTrial
from calib.backends.cuda.toolchain.toolkit import find_cuda_tool, find_toolkit
from calib.backends.gpu.launch import Launch
from calib.backends.gpu.method import GpuExperiment
from calib.backends.gpu.samples import VISITS, Counts, Printed, failure_in, samples_of
from calib.core.checked_spec import Target
from calib.core.digest import digest
from calib.core.errors import CalibError
from calib.core.files import write_together
from calib.core.machine import Machine
from calib.core.protocols.place import Place, Workspace
from calib.core.records import Malformed
from calib.core.trial import Samples
from calib.core.verdict import Verdict
from calib.places.local.place import Job, LocalPlace, visit_in_rounds
from calib.places.local.process import RunFailed
from calib.report.wording import counted

SECONDS_A_VISIT = 5.0


def describe(target: Target, runs: bool) -> Machine:
    return chip_of(target, card_for(target, runs)).machine


def local_place(target: Target, workspace: Workspace) -> Place[GpuExperiment]:
    return LocalCard(chip_of(target, card_for(target, workspace.runs)), workspace)


def cited(machine: Machine) -> Mapping[str, Any]:
    return {}


@dataclass
class BatchJob(Job):
    """A CUDA context is slow to start, so one process launches every experiment of a batch."""

    experiments: Sequence[GpuExperiment]
    launch: Callable[[], str]
    visits: list[Printed] = field(default_factory=list)

    def visit(self) -> str:
        try:
            self._add(output := self.launch().strip())
        except (RunFailed, Malformed) as error:
            remedy = "earlier results are kept; run `calib doctor`"
            raise CalibError(f"the launcher failed: {error}", remedy) from error
        return output if self._is_whole(self.visits[-1]) else ""

    def take_up(self, output: str) -> None:
        with suppress(Malformed):
            if self._is_whole(Printed(output)):
                self._add(output)

    def _add(self, output: str) -> None:
        self.visits.append(Printed(output))
        self.outputs.append(output)

    def _is_whole(self, visit: Printed) -> bool:
        return not any(failure_in(each, [visit]) for each in self.experiments)


class LocalCard(LocalPlace[GpuExperiment]):
    def __init__(self, chip: Chip, workspace: Workspace) -> None:
        self._machine, self._modules = chip.machine, LocalModules(find_toolkit(), chip.machine.arch)
        super().__init__(CudaSuite(chip, self._modules), workspace)

    def admit(self, trial: GpuTrial) -> GpuTrial:
        return trial

    def seconds_for(self, trials: Sequence[GpuTrial]) -> float:
        return VISITS * SECONDS_A_VISIT

    def run(self, trials: Sequence[GpuTrial]) -> Sequence[Samples]:
        self.workspace.progress.say(
            f"measuring {counted(len(trials), 'parameter')} on {self._machine.device}"
        )
        experiments = [trial.experiment for trial in trials]
        self._write_plan(experiments)
        # A retry must get new samples, so it has another key.
        asked = [(len(each.earlier), each.experiment.source, each.experiment.launches) for each in trials]
        launch, key = partial(self._launch, experiments, "time"), digest(self.identity, asked)
        job = BatchJob(experiments, launch, key=key, planned=VISITS, seconds=SECONDS_A_VISIT)
        visit_in_rounds([job], self.workspace)
        whole = [each for each in trials if not failure_in(each.experiment, job.visits)]
        counts = self._count([each for each in whole if each.measure.counters])
        return [samples_of(each, job.visits, counts) for each in experiments]

    def bar_to_retry(self, trial: GpuTrial, following: GpuExperiment) -> str:
        return ""

    def _count(self, trials: Sequence[GpuTrial]) -> Counts | Verdict:
        counters, ncu = (
            counters_for((each.measure for each in trials), self._machine.arch),
            find_cuda_tool("ncu"),
        )
        if not (counters and ncu):
            return NO_NCU if counters else unknown_counters(self._machine.arch)
        self.workspace.progress.say(f"counting {len(trials)} launches with Nsight Compute")
        experiments, under = (
            [each.experiment for each in trials],
            (ncu, *NCU_OPTIONS, "--metrics", ",".join(counters)),
        )
        launches = self._write_plan(experiments)
        try:
            return read_counts(self._launch(experiments, "count", under), launches)
        except RunFailed as error:
            return Verdict.skip(f"ncu failed: {error}", "name a working one in NCU")

    def _launch(self, experiments: Sequence[GpuExperiment], job: str, under: Sequence[str] = ()) -> str:
        confined = any(each.confined for each in experiments)
        return run_launcher(
            self._modules.folder, self._machine.core, job, PLAN, under=under, confined=confined
        )

    def _write_plan(self, experiments: Sequence[GpuExperiment]) -> list[Launch]:
        """Returns the counted launches, in the plan's order."""
        modules = self._modules
        if not (modules.folder / LAUNCHER).exists():
            build_launcher(modules.toolkit, modules.folder)
        plan, chosen = planned(experiments, modules.module_of), {each.counted_launch for each in experiments}
        write_together({modules.folder / PLAN: plan_text(plan, chosen)})
        return [launch for _, launch in plan if launch in chosen]
