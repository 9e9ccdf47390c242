"""Compiles and proves each kernel once, for however many laboratories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from calib.backends.cuda.bench import Bench
from calib.backends.cuda.prover.code import check_kernel
from calib.backends.cuda.toolchain.toolkit import Module
from calib.backends.gpu.method import GpuExperiment
from calib.core.listing import Listing
from calib.core.privacy import without_folders
from calib.core.verdict import Verdict
from calib.isas.sass.listing import read_sass, sass_text
from calib.isas.sass.ptx import PtxFunction, read_ptx


@dataclass(frozen=True)
class Proof:
    """`listing` is for people. There is no `code` when the kernel did not compile."""

    verdict: Verdict
    listing: str = ""
    code: tuple[Listing, PtxFunction] | None = None


class Proofs:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self._by_file: dict[str, Proof] = {}

    def __getitem__(self, experiment: GpuExperiment) -> Proof:
        return self._by_file[experiment.file]

    def add(self, experiments: Sequence[GpuExperiment]) -> None:
        modules = self.bench.modules(experiments)
        for each in experiments:
            if each.file not in self._by_file:
                self._by_file[each.file] = _prove(each, modules[each.file])


@lru_cache(maxsize=16)
def _functions(module: Module) -> tuple[Mapping[str, Listing], Mapping[str, PtxFunction]]:
    return read_sass(module.sass), read_ptx(module.ptx)


def _prove(experiment: GpuExperiment, module: Module | str) -> Proof:
    if isinstance(module, str):
        return Proof(
            Verdict.fail(f"it does not compile: {without_folders(module)}", "name a newer compiler in NVCC")
        )
    claim, (sass, ptx) = experiment.kernel.claim, _functions(module)
    if claim.function not in sass or claim.function not in ptx:
        return Proof(Verdict.fail(f"the compiled code has no {claim.function}"))
    code = sass[claim.function], ptx[claim.function]
    return Proof(check_kernel(claim, *code), sass_text(code[0]), code)
