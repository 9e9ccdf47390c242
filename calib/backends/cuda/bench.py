"""Where a GPU's code and timings come from: a card in this machine, or the record of a packed run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from calib.backends.cuda.ncu import ncu_refusal, read_ncu
from calib.backends.cuda.toolchain.toolkit import Module
from calib.backends.gpu.launch import Launch, LaunchRun, parse_launch
from calib.backends.gpu.method import GpuExperiment
from calib.core.errors import BadInput
from calib.core.verdict import Verdict

VISITS = 6
NO_NCU = Verdict.skip("Nsight Compute is not installed", "put ncu on PATH, or name it in NCU")

Counts = Mapping[str, Mapping[str, float]]  # each counter's value, by the key of the launch


@dataclass(frozen=True)
class Line:
    """A launch's result, and the text that it was read from."""

    run: LaunchRun
    text: str


class Bench(Protocol):
    """`repeats` says that launching the same again gives new samples."""

    compiler: str
    repeats: bool

    def date(self) -> str: ...

    def modules(self, experiments: Sequence[GpuExperiment]) -> Mapping[str, Module | str]:
        """For each experiment's file, the module that holds it, or why it did not compile."""

    def visits(self, experiments: Sequence[GpuExperiment]) -> list[dict[str, Line]]:
        """Each visit's results, by the key of the launch."""

    def counts(self, experiments: Sequence[GpuExperiment], counters: Sequence[str]) -> Counts | Verdict:
        """The counters at each experiment's counted launch, or why the stage is skipped."""


def read_visit(text: str) -> dict[str, Line]:
    """Raises Malformed."""
    lines = (Line(parse_launch(line), line) for line in text.splitlines())
    return {line.run.launch: line for line in lines}


def read_counts(printed: str, counted: Iterable[Launch]) -> Counts | Verdict:
    """ncu's kernels come in the plan's order. If it stopped early, the later ones have no counts."""
    try:
        kernels = read_ncu(printed)
    except BadInput as error:
        return Verdict.skip(*(ncu_refusal(printed) or (f"ncu's output cannot be read: {error.cause}", "")))
    counts = {}
    for launch, kernel in zip(counted, kernels, strict=False):
        if kernel.kernel.partition("(")[0] not in launch.kernel:
            return Verdict.skip(f"ncu counted {kernel.kernel} where {launch.kernel} was planned")
        counts[launch.key] = kernel.values
    return counts
