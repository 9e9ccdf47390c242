"""A CUDA target's kernels: how each is planned, proved and judged, wherever it runs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from calib.backends.cuda.architecture import Chip
from calib.backends.cuda.methods import gpu_methods
from calib.backends.cuda.metrics import GPU_METRICS, metric_value
from calib.backends.cuda.modules import Modules
from calib.backends.cuda.planning import plan
from calib.backends.cuda.prover.code import check_kernel
from calib.backends.cuda.toolchain.toolkit import Module
from calib.backends.gpu.method import GpuExperiment
from calib.backends.gpu.samples import read_samples
from calib.backends.gpu.stages import judge_launches
from calib.core.calibration import Attempt
from calib.core.checked_spec import Measure
from calib.core.listing import Listing
from calib.core.privacy import without_folders
from calib.core.trial import Arguments, Code, Conditions, Samples, Trial
from calib.core.verdict import Verdict
from calib.isas.sass.listing import sass_text
from calib.isas.sass.ptx import PtxFunction
from calib.validate.attempt import not_yet
from calib.validate.counters import check_counters

GpuTrial = Trial[GpuExperiment]


@dataclass(frozen=True)
class Proof:
    """`listing` is for people. There is no `code` when the kernel did not compile."""

    verdict: Verdict
    listing: str = ""
    code: tuple[Listing, PtxFunction] | None = None


class CudaSuite:
    """Suites that share their `modules` may share their `proofs`, which are by each kernel's file."""

    def __init__(self, chip: Chip, modules: Modules, proofs: dict[str, Proof] | None = None) -> None:
        self.chip, self.machine, self.table, self.modules = chip, chip.machine, chip.table, modules
        self.tools: object = (
            modules.compiler,
            chip.table,
            chip.card and (chip.card.identity, chip.card.driver),
        )
        self.proofs = {} if proofs is None else proofs

    def plan(self, measure: Measure, arguments: Arguments, variant: int) -> GpuExperiment:
        return plan(measure, arguments, self.chip, variant)

    def variants(self, measure: Measure) -> int:
        return gpu_methods()[measure.method].variants

    def prove(self, trials: Sequence[GpuTrial]) -> Sequence[Code]:
        modules, codes = self.modules.of([trial.experiment for trial in trials]), []
        for trial in trials:
            name = trial.experiment.name
            if name not in self.proofs:
                self.proofs[name] = _prove(trial.experiment, modules[name])
            proof, source = self.proofs[name], self.modules.source(trial.experiment)
            codes.append(
                Code(_expected(trial, proof), f"{name}.cu", source, proof.listing, self.modules.harness)
            )
        return codes

    def judge(self, trial: GpuTrial, code: Verdict, samples: Samples) -> tuple[Attempt, Conditions]:
        visits, counted = read_samples(samples.text)
        seen = {name: metric_value(name, self.machine.arch, counted) for name in GPU_METRICS}
        metrics = {name: value for name, value in seen.items() if value is not None}
        expected = trial.measure.counters
        counters = (
            samples.uncounted
            if expected and samples.uncounted
            else check_counters(expected, metrics, not_yet)
        )
        conditions = Conditions(counted_metrics=metrics, counted_cycles=bool(metrics))
        return judge_launches(trial, code, counters, visits), conditions

    def stands(self, conditions: Conditions) -> bool:
        return True

    def provenance(self, ran: Sequence[Conditions]) -> Mapping[str, Any]:
        tools = {"compiler": self.modules.compiler}
        if not (ran and self.chip.card):
            return tools
        return {**tools, "driver": self.chip.card.driver_version, "cycle_source": "the SMs' own clocks"}


def _prove(experiment: GpuExperiment, module: Module | str) -> Proof:
    if isinstance(module, str):
        cause = f"it does not compile: {without_folders(module)}"
        return Proof(Verdict.fail(cause, "name a newer compiler in NVCC"))
    claim, sass, ptx = experiment.kernel.claim, module.listings, module.kernels
    if claim.function not in sass or claim.function not in ptx:
        return Proof(Verdict.fail(f"the compiled code has no {claim.function}"))
    code = sass[claim.function], ptx[claim.function]
    return Proof(check_kernel(claim, *code), sass_text(code[0]), code)


def _expected(trial: GpuTrial, proof: Proof) -> Verdict:
    """The proof's verdict, unless the kernel times something other than the spec's `expect code`."""
    expected, claim = trial.measure.code, trial.experiment.kernel.claim
    if not expected or proof.verdict.failed:
        return proof.verdict
    opcodes = set(re.findall(r"\b[A-Z][\w.]+", proof.listing))
    timed = [claim.op, *(op for op in opcodes if any(re.fullmatch(p.opcode, op) for p in claim.lowering))]
    if any(f"{op}.".lower().startswith(f"{expected}.".lower()) for op in timed):
        return proof.verdict
    cause = f"the spec expects `{expected}`, but the kernel times {', '.join(sorted(timed))}"
    return Verdict.fail(cause, "correct `expect code`")
