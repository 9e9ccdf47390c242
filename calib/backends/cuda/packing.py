"""Packs a CUDA target, and reads its raw results back."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from calib.backends.cuda.architecture import Chip, card_for, chip_of
from calib.backends.cuda.counting import NCU_OPTIONS, NO_NCU, counters_for, read_counts, unknown_counters
from calib.backends.cuda.launcher import LAUNCHER, parse_card
from calib.backends.cuda.methods import gpu_methods
from calib.backends.cuda.methods.render import LAUNCHER_FLAGS, TEMPLATES, harness_files
from calib.backends.cuda.modules import PLAN, PROBE_MODULE, grouped, module_sources, plan_text, planned
from calib.backends.cuda.planning import plan
from calib.backends.cuda.suite import CudaSuite
from calib.backends.cuda.toolchain.toolkit import Module, find_toolkit, nvcc_version
from calib.backends.gpu.launch import Launch, parse_key
from calib.backends.gpu.method import GpuExperiment
from calib.backends.gpu.samples import VISITS, Counts, Printed, samples_of
from calib.core.checked_spec import Measure, Target
from calib.core.errors import BadInput
from calib.core.machine import Machine
from calib.core.method import Inconclusive, Unsupported
from calib.core.protocols.packing import Contents, GridPoint, RecordedRun, Recording
from calib.core.protocols.place import Suite
from calib.core.records import Malformed
from calib.core.sweep import KIB, MIB
from calib.core.templates import fill
from calib.core.trial import Samples
from calib.core.verdict import Verdict
from calib.isas.disassemble import NotDisassembled
from calib.places.recorded.contents import FILE_NAME

GROUPS = 4
RUN_AGAIN = "`make run` the pack again, and copy the whole of raw/"
USUAL: Mapping[str, Sequence[float]] | None = None  # every point is launched
LIMITS: Mapping[str, tuple[float, float]] = {
    **dict.fromkeys(("shared_size", "shared_per_block"), (32 * KIB, MIB)),
    "l2_size": (MIB, 256 * MIB),
    "sm_count": (8, 512),
}


def foretold_by(measure: Measure) -> tuple[str, float]:
    return "", 0


def pack(
    target: Target, arch: str, points: Sequence[tuple[Measure, GridPoint]]
) -> tuple[dict[str, str], dict[str, str]]:
    """A pack holds every variant, since nothing there can decide that one is needed."""
    chip = chip_of(target, card_for(target, needed=False))
    blind = Chip(Machine(chip.machine.arch, "", frozenset()), chip.table)
    experiments: list[GpuExperiment] = []
    modules: dict[str, list[str]] = {}
    counted: set[Launch] = set()
    for variant in range(max(method.variants for method in gpu_methods().values())):
        before, fresh = {each.name for each in experiments}, []
        for measure, point in points:
            if variant < gpu_methods()[measure.method].variants:
                with suppress(Unsupported, Inconclusive):
                    fresh.append(experiment := plan(measure, point.arguments, blind, variant))
                    counted |= set(experiment.countable if measure.counters else ())
        modules |= grouped((each for each in fresh if each.name not in before), f"kernels_{variant}", GROUPS)
        experiments += fresh
    launches = planned(experiments, {file: name for name, files in modules.items() for file in files})
    texts = {
        **harness_files(),
        **{f"{each.name}.cu": each.source for each in experiments},
        **module_sources(modules),
        PLAN: plan_text(launches, counted),
    }
    counters = counters_for((measure for measure, _ in points), chip.machine.arch)
    return {**texts, "Makefile": _makefile(target, chip.machine.arch, list(modules), counters)}, texts


def _makefile(target: Target, arch: str, modules: Sequence[str], counters: Sequence[str]) -> str:
    number = arch.removeprefix("sm_").rstrip("af")
    return fill(
        TEMPLATES,
        "Makefile",
        arch=arch,
        major=number[:-1],
        minor=number[-1],
        index=int(target.options.get("device", 0)),
        modules=modules,
        launcher=LAUNCHER,
        launcher_flags=LAUNCHER_FLAGS,
        probe=PROBE_MODULE,
        plan=PLAN,
        visits=range(1, VISITS + 1),
        ncu_options=NCU_OPTIONS,
        counters=counters,
    )


def recording(target: Target, raw: Path, contents: Contents) -> Recording[GpuExperiment]:
    return CudaRecording(target, raw, contents)


class CudaRecording:
    """The modules and launches are read from what was packed, which may not be what this calib would pack."""

    def __init__(self, target: Target, raw: Path, contents: Contents) -> None:
        self._raw, self._texts = raw, contents.texts
        try:
            card = parse_card(_text(raw / "card.json"))
        except Malformed as error:
            raise BadInput(f"card.json in the raw results: {error}", RUN_AGAIN) from error
        try:
            rows = [line.split(" ", 2) for line in self._texts[PLAN].splitlines()]
            self._counted = [parse_key(key) for _, is_counted, key in rows if is_counted == "1"]
            names = {cubin.removesuffix(".cubin") for cubin, _, _ in rows} - {PROBE_MODULE}
            self._module_of = {file: name for name in names for file in self._files_of(name)}
        except (LookupError, ValueError) as error:
            raise BadInput(f"{FILE_NAME} in the raw results has no whole plan", RUN_AGAIN) from error
        self._launches = {key for _, _, key in rows}
        self._built: dict[str, Module | str] = {}
        self.compiler, self.own_harness = nvcc_version(_text(raw / "nvcc.txt")), harness_files()
        self.harness: Mapping[str, str] = contents.harness
        self.suite: Suite[GpuExperiment] = CudaSuite(chip_of(target, card), self)

    def find(self, experiment: GpuExperiment) -> RecordedRun | None:
        was_launched = all(launch.key in self._launches for launch in experiment.launches.values())
        is_packed = (
            was_launched and experiment.name in self._module_of and f"{experiment.name}.cu" in self._texts
        )
        counted = experiment.counted_launch in self._counted
        return RecordedRun(experiment.name, self.source(experiment), counted=counted) if is_packed else None

    def samples(self, experiment: GpuExperiment, measure: Measure) -> Samples:
        arch = self.suite.machine.arch
        are_known = not measure.counters or counters_for([measure], arch)
        return samples_of(experiment, self._visits, self._counts if are_known else unknown_counters(arch))

    def source(self, experiment: GpuExperiment) -> str:
        return self._texts[f"{experiment.name}.cu"]

    def of(self, experiments: Sequence[GpuExperiment]) -> Mapping[str, Module | str]:
        for name in {self._module_of[each.name] for each in experiments} - self._built.keys():
            self._built[name] = self._module(name)
        return {each.name: self._built[self._module_of[each.name]] for each in experiments}

    def _files_of(self, module: str) -> list[str]:
        """A module only includes its kernels, or else it is a user's own file."""
        lines = self._texts[f"{module}.cu"].splitlines()
        included = [re.fullmatch(r'#include "(.+)\.cu"', line) for line in lines]
        return [each[1] for each in included if each] if all(included) else [module]

    @cached_property
    def _counts(self) -> Counts | Verdict:
        path = self._raw / "ncu.csv"
        return read_counts(_text(path), self._counted) if path.exists() else NO_NCU

    @cached_property
    def _visits(self) -> list[Printed]:
        visits = []
        for path in (self._raw / f"visit-{number}.jsonl" for number in range(1, VISITS + 1)):
            try:
                visits.append(Printed(_text(path)))
            except Malformed as error:
                raise BadInput(f"{path}: {error}", RUN_AGAIN) from error
            if visits[-1].runs.keys() != self._launches:
                raise BadInput(f"{path} is cut short, or is of another spec", RUN_AGAIN)
        return visits

    def _module(self, name: str) -> Module | str:
        ptx, sass, cubin = (self._raw / f"{name}.{kind}.gz" for kind in ("ptx", "sass", "cubin"))
        if not ptx.exists():
            return " ".join(_text(self._raw / f"{name}.log").split())[:400]
        if sass.exists():
            return Module(_text(ptx), _text(sass))
        with tempfile.TemporaryDirectory(prefix="calib-") as scratch:  # that machine had no disassembler
            Path(scratch, cubin.stem).write_bytes(_bytes(cubin))
            try:
                return Module(_text(ptx), find_toolkit().disassemble(Path(scratch, cubin.stem)))
            except NotDisassembled as error:
                return str(error)


def _bytes(path: Path) -> bytes:
    try:
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}", RUN_AGAIN
        ) from error


def _text(path: Path) -> str:
    return _bytes(path).decode(errors="replace")
