"""A GPU target's part of a pack, and the bench that reads back what the pack recorded."""

import gzip
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from calib.backends.cuda.architecture import Chip, chip_of
from calib.backends.cuda.bench import NO_NCU, VISITS, Counts, Line, read_counts, read_visit
from calib.backends.cuda.launcher import LAUNCHER, NCU_OPTIONS
from calib.backends.cuda.methods import gpu_methods
from calib.backends.cuda.methods.render import LAUNCHER_FLAGS, TEMPLATES, harness_files
from calib.backends.cuda.metrics import ncu_names
from calib.backends.cuda.modules import PLAN, PROBE_MODULE, grouped, module_sources, plan_text, planned
from calib.backends.cuda.planning import plan
from calib.backends.cuda.toolchain.toolkit import Module, find_toolkit, nvcc_version
from calib.backends.gpu.launch import Launch
from calib.backends.gpu.method import GpuExperiment
from calib.core.checked_spec import Measure, Target
from calib.core.errors import BadInput
from calib.core.machine import Machine
from calib.core.method import Inconclusive, Unsupported
from calib.core.records import Malformed
from calib.core.templates import fill
from calib.core.verdict import Verdict
from calib.isas.disassemble import NotDisassembled
from calib.pipeline.gpu.opening import card_for

Requests = Sequence[tuple[Measure, Mapping[str, float | str]]]
GROUPS = 4
RUN_AGAIN = "`make run` the pack again, and copy the whole of raw/"


@dataclass(frozen=True)
class Contents:
    """A pack holds every variant, since nothing there can decide that one is needed."""

    experiments: tuple[GpuExperiment, ...]
    modules: Mapping[str, Sequence[str]]
    plan: Sequence[tuple[str, Launch]]
    counted: Sequence[Launch]


def contents(requests: Requests, chip: Chip) -> Contents:
    blind = Chip(Machine(chip.machine.arch, "", frozenset()), chip.table)
    experiments: list[GpuExperiment] = []
    modules: dict[str, list[str]] = {}
    counted: set[Launch] = set()
    for variant in range(max(method.variants for method in gpu_methods().values())):
        before, fresh = {each.file for each in experiments}, []
        for measure, arguments in requests:
            if variant < gpu_methods()[measure.method].variants:
                with suppress(Unsupported, Inconclusive):
                    fresh.append(experiment := plan(measure, arguments, blind, variant))
                    counted |= set(experiment.countable if measure.counters else ())
        modules |= grouped((each for each in fresh if each.file not in before), f"kernels_{variant}", GROUPS)
        experiments += fresh
    launches = planned(experiments, {file: name for name, files in modules.items() for file in files})
    return Contents(tuple(experiments), modules, launches, [each for _, each in launches if each in counted])


def bundle_files(target: Target, requests: Requests) -> dict[str, str]:
    chip = chip_of(target, card_for(target, needed=False))
    held, number = contents(requests, chip), chip.machine.arch.removeprefix("sm_").rstrip("af")
    metrics = sorted({each.metric for measure, _ in requests for each in measure.counters})
    makefile = fill(
        TEMPLATES,
        "Makefile",
        arch=chip.machine.arch,
        major=number[:-1],
        minor=number[-1],
        index=int(target.options.get("device", 0)),
        modules=list(held.modules),
        launcher=LAUNCHER,
        launcher_flags=LAUNCHER_FLAGS,
        probe=PROBE_MODULE,
        plan=PLAN,
        visits=range(1, VISITS + 1),
        ncu_options=NCU_OPTIONS,
        counters=ncu_names(metrics, chip.machine.arch),
    )
    return {
        **harness_files(),
        **{f"{each.file}.cu": each.kernel.source for each in held.experiments},
        **module_sources(held.modules),
        PLAN: plan_text(held.plan, held.counted),
        "Makefile": makefile,
    }


class RecordedBench:
    repeats = False

    def __init__(self, raw: Path, held: Contents) -> None:
        self.compiler = nvcc_version(_text(raw / "nvcc.txt"))
        self._raw, self._held = raw, held
        self._built: dict[str, Module | str] = {}

    def date(self) -> str:
        return _text(self._raw / "date.txt").strip()

    def modules(self, experiments: Sequence[GpuExperiment]) -> Mapping[str, Module | str]:
        wanted = {each.file for each in experiments} - set(self._built)
        for name, files in self._held.modules.items():
            if wanted & set(files):
                self._built |= dict.fromkeys(files, self._module(name))
        return {each.file: self._built.get(each.file, "it is not in the pack") for each in experiments}

    def visits(self, experiments: Sequence[GpuExperiment]) -> list[dict[str, Line]]:
        return self._visits

    def counts(self, experiments: Sequence[GpuExperiment], counters: Sequence[str]) -> Counts | Verdict:
        path = self._raw / "ncu.csv"
        return read_counts(_text(path), self._held.counted) if path.exists() else NO_NCU

    @cached_property
    def _visits(self) -> list[dict[str, Line]]:
        visits = []
        for path in (self._raw / f"visit-{number}.jsonl" for number in range(1, VISITS + 1)):
            try:
                visits.append(read_visit(_text(path)))
            except Malformed as error:
                raise BadInput(f"{path}: {error}", RUN_AGAIN) from error
            if set(visits[-1]) != {launch.key for _, launch in self._held.plan}:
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
