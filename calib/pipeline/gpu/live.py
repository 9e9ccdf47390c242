"""Compiles kernels here, and launches them on a card in this machine."""

import os
import shutil
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from calib.backends.cuda.bench import NO_NCU, VISITS, Counts, Line, read_counts, read_visit
from calib.backends.cuda.launcher import LAUNCHER, NCU_OPTIONS, Card, parse_card, run_launcher
from calib.backends.cuda.methods.render import LAUNCHER_FLAGS, harness_files
from calib.backends.cuda.modules import PLAN, PROBE_MODULE, grouped, module_sources, plan_text, planned
from calib.backends.cuda.toolchain.toolkit import INSTALL, Module, Toolkit, find_cuda_tool
from calib.backends.gpu.launch import Launch
from calib.backends.gpu.method import GpuExperiment
from calib.core.errors import CalibError, MissingTool
from calib.core.files import write_together
from calib.core.progress import Progress
from calib.core.records import Malformed
from calib.core.verdict import Verdict
from calib.isas.disassemble import NotDisassembled
from calib.pipeline.laboratory import now
from calib.places.local.process import RunFailed
from calib.places.local.turns import machine_turn
from calib.toolchain.compiler import CompileFailed

SECONDS_A_VISIT = 5.0


def build_launcher(toolkit: Toolkit, folder: Path) -> None:
    write_together({folder / name: text for name, text in harness_files().items()})
    try:
        toolkit.nvcc.run([*LAUNCHER_FLAGS, "-o", LAUNCHER], folder)
    except CompileFailed as error:
        raise MissingTool(
            f"nvcc cannot compile the launcher: {error}", f"nvcc needs gcc; or {INSTALL}"
        ) from error


def describe_card(toolkit: Toolkit, folder: Path, index: int) -> Card:
    """Raises RunFailed, with the driver's own words, when there is none to use."""
    build_launcher(toolkit, folder)
    return parse_card(run_launcher(folder, index, "describe"))


class LiveBench:
    repeats = True

    def __init__(self, toolkit: Toolkit, arch: str, index: int, progress: Progress) -> None:
        self.compiler = toolkit.nvcc.version
        self._toolkit, self._arch, self._index = toolkit, arch, index
        # Not under the user's output folder: nvcc hands its paths to a shell, which would expand them.
        self._folder, self._progress = Path(mkdtemp(prefix="calib-")), progress
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._built: dict[str, Module | str] = {}
        self._module_of: dict[str, str] = {}
        self._launcher_built = False

    def date(self) -> str:
        return now()

    def modules(self, experiments: Sequence[GpuExperiment]) -> Mapping[str, Module | str]:
        fresh = [each for each in experiments if each.file not in self._built]
        if fresh:
            sources = {**harness_files(), **{f"{each.file}.cu": each.kernel.source for each in fresh}}
            write_together({self._folder / name: text for name, text in sources.items()})
            cores = min(8, len(os.sched_getaffinity(0)))
            modules = grouped(fresh, f"kernels_{len(self._built)}", min(cores, 1 + len(fresh) // 8))
            with ThreadPoolExecutor(cores) as pool:
                probing = pool.submit(lambda: self._probe)
                building = pool.map(self._build, modules, modules.values())
                probing.result()
                list(building)
        return self._built

    @machine_turn()
    def visits(self, experiments: Sequence[GpuExperiment]) -> list[dict[str, Line]]:
        self._write_plan(experiments)
        visits = []
        for _ in range(VISITS):
            try:
                visits.append(read_visit(self._launch(experiments, "time")))
            except (RunFailed, Malformed) as error:
                raise CalibError(
                    f"the launcher failed: {error}", "earlier results are kept; run `calib doctor`"
                ) from error
            self._progress.advance(SECONDS_A_VISIT)
        return visits

    @machine_turn()
    def counts(self, experiments: Sequence[GpuExperiment], counters: Sequence[str]) -> Counts | Verdict:
        ncu = find_cuda_tool("ncu")
        if ncu is None:
            return NO_NCU
        counted = self._write_plan(experiments)
        under = (ncu, *NCU_OPTIONS, "--metrics", ",".join(counters))
        try:
            return read_counts(self._launch(experiments, "count", under), counted)
        except RunFailed as error:
            return Verdict.skip(f"ncu failed: {error}", "name a working one in NCU")

    def _launch(self, experiments: Sequence[GpuExperiment], job: str, under: Sequence[str] = ()) -> str:
        confined = any(each.confined for each in experiments)
        return run_launcher(self._folder, self._index, job, PLAN, under=under, confined=confined)

    @cached_property
    def _probe(self) -> Module:
        """With it, an architecture unknown to nvcc is one error and not one for each kernel."""
        try:
            return self._toolkit.build(self._folder / f"harness/{PROBE_MODULE}.cu", self._arch, self._folder)
        except (CompileFailed, NotDisassembled) as error:
            raise MissingTool(f"{self.compiler} cannot build for {self._arch}: {error}", INSTALL) from error

    def _write_plan(self, experiments: Sequence[GpuExperiment]) -> list[Launch]:
        """Returns the counted launches, in the plan's order."""
        if not self._launcher_built:
            build_launcher(self._toolkit, self._folder)
            self._launcher_built = True
        plan, counted = planned(experiments, self._module_of), {each.counted_launch for each in experiments}
        write_together({self._folder / PLAN: plan_text(plan, counted)})
        return [launch for _, launch in plan if launch in counted]

    def _build(self, name: str, files: Sequence[str]) -> None:
        """A module that fails is halved, until the kernel at fault stands alone."""
        for path, text in module_sources({name: files}).items():
            (self._folder / path).write_text(text)
        built: Module | str
        try:
            built = self._toolkit.build(self._folder / f"{name}.cu", self._arch, self._folder)
        except (CompileFailed, NotDisassembled) as error:
            if len(files) > 1:
                self._build(f"{name}a", files[::2])
                self._build(f"{name}b", files[1::2])
                return
            built = str(error)
        self._built |= dict.fromkeys(files, built)
        self._module_of |= dict.fromkeys(files, name)
