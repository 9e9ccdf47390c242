"""Puts many kernels in one cubin, since the compiler and the disassembler are slow to start."""

import os
import shutil
import weakref
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Protocol

from calib.backends.cuda.methods.render import harness_files
from calib.backends.cuda.toolchain.toolkit import INSTALL, Module, Toolkit
from calib.backends.gpu.launch import PROBES, Launch
from calib.backends.gpu.method import GpuExperiment
from calib.core.errors import MissingTool
from calib.core.files import write_together
from calib.isas.disassemble import NotDisassembled
from calib.toolchain.compiler import CompileFailed

PROBE_MODULE = "probe"
PLAN = "plan.txt"


def grouped(experiments: Iterable[GpuExperiment], prefix: str, groups: int) -> dict[str, list[str]]:
    """Each module's name and its kernels' files. A user's kernel is a module by itself."""
    by_file = {experiment.name: experiment for experiment in experiments}
    shared = sorted(file for file, experiment in by_file.items() if not experiment.own_file)
    modules = {f"{prefix}_{group}": shared[group::groups] for group in range(min(groups, len(shared)))}
    return modules | {file: [file] for file, experiment in by_file.items() if experiment.own_file}


def module_sources(modules: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {
        f"{name}.cu": "".join(f'#include "{file}.cu"\n' for file in files)
        for name, files in modules.items()
        if name not in files
    }


def planned(experiments: Iterable[GpuExperiment], module_of: Mapping[str, str]) -> list[tuple[str, Launch]]:
    """Each launch once, with its module. Those of one module, and of one kernel, stay together."""
    launches = {launch: module_of[each.name] for each in experiments for launch in each.launches.values()}
    ordered = sorted(
        ((module, launch) for launch, module in launches.items()), key=lambda it: (it[0], it[1].kernel)
    )
    return [(PROBE_MODULE, PROBES[0]), *ordered, (PROBE_MODULE, PROBES[1])]


def plan_text(plan: Iterable[tuple[str, Launch]], counted: Iterable[Launch] = ()) -> str:
    chosen = set(counted)
    return "".join(f"{module}.cubin {int(launch in chosen)} {launch.key}\n" for module, launch in plan)


class Modules(Protocol):
    """Compiled kernels: made here, or brought back in a pack."""

    compiler: str
    harness: Mapping[str, str]

    def of(self, experiments: Sequence[GpuExperiment]) -> Mapping[str, Module | str]:
        """For each experiment's name, the module that holds it, or why it did not compile."""

    def source(self, experiment: GpuExperiment) -> str:
        """The one that was compiled."""


class LocalModules:
    """`module_of` names the module of each experiment, whose cubin is in `folder`."""

    def __init__(self, toolkit: Toolkit, arch: str) -> None:
        self.toolkit, self.compiler, self.harness, self._arch = (
            toolkit,
            toolkit.nvcc.version,
            harness_files(),
            arch,
        )
        # Not under the user's output folder: nvcc hands its paths to a shell, which would expand them.
        self.folder = Path(mkdtemp(prefix="calib-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.module_of: dict[str, str] = {}
        self._built: dict[str, Module | str] = {}

    def source(self, experiment: GpuExperiment) -> str:
        return experiment.source

    def of(self, experiments: Sequence[GpuExperiment]) -> Mapping[str, Module | str]:
        fresh = [each for each in experiments if each.name not in self._built]
        if fresh:
            sources = {**self.harness, **{f"{each.name}.cu": each.source for each in fresh}}
            write_together({self.folder / name: text for name, text in sources.items()})
            cores = min(8, len(os.sched_getaffinity(0)))
            modules = grouped(fresh, f"kernels_{len(self._built)}", min(cores, 1 + len(fresh) // 8))
            with ThreadPoolExecutor(cores) as pool:
                probing = pool.submit(lambda: self._probe)
                building = pool.map(self._build, modules, modules.values())
                probing.result()
                list(building)
        return self._built

    @cached_property
    def _probe(self) -> Module:
        """With it, an architecture unknown to nvcc is one error and not one for each kernel."""
        try:
            return self.toolkit.build(self.folder / f"harness/{PROBE_MODULE}.cu", self._arch, self.folder)
        except (CompileFailed, NotDisassembled) as error:
            raise MissingTool(f"{self.compiler} cannot build for {self._arch}: {error}", INSTALL) from error

    def _build(self, name: str, files: Sequence[str]) -> None:
        """A module that fails is halved, until the kernel at fault stands alone."""
        for path, text in module_sources({name: files}).items():
            (self.folder / path).write_text(text)
        built: Module | str
        try:
            built = self.toolkit.build(self.folder / f"{name}.cu", self._arch, self.folder)
        except (CompileFailed, NotDisassembled) as error:
            if len(files) > 1:
                self._build(f"{name}a", files[::2])
                self._build(f"{name}b", files[1::2])
                return
            built = str(error)
        self._built |= dict.fromkeys(files, built)
        self.module_of |= dict.fromkeys(files, name)
