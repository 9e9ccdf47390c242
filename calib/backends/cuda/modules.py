"""Puts many kernels in one cubin, since the compiler and the disassembler are slow to start."""

from collections.abc import Iterable, Mapping, Sequence

from calib.backends.gpu.launch import PROBES, Launch
from calib.backends.gpu.method import GpuExperiment

PROBE_MODULE = "probe"
PLAN = "plan.txt"


def grouped(experiments: Iterable[GpuExperiment], prefix: str, groups: int) -> dict[str, list[str]]:
    """Each module's name and its kernels' files. A user's kernel is a module by itself."""
    by_file = {experiment.file: experiment for experiment in experiments}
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
    launches = {launch: module_of[each.file] for each in experiments for launch in each.launches.values()}
    ordered = sorted(
        ((module, launch) for launch, module in launches.items()), key=lambda it: (it[0], it[1].kernel)
    )
    return [(PROBE_MODULE, PROBES[0]), *ordered, (PROBE_MODULE, PROBES[1])]


def plan_text(plan: Iterable[tuple[str, Launch]], counted: Iterable[Launch] = ()) -> str:
    chosen = set(counted)
    return "".join(f"{module}.cubin {int(launch in chosen)} {launch.key}\n" for module, launch in plan)
