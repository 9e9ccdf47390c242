"""Which counters Nsight Compute is asked for, and how its answer is matched to the launches."""

from collections.abc import Iterable

from calib.backends.cuda.metrics import ncu_names
from calib.backends.cuda.ncu import ncu_refusal, read_ncu
from calib.backends.gpu.launch import Launch
from calib.backends.gpu.samples import Counts
from calib.core.checked_spec import Measure
from calib.core.errors import BadInput
from calib.core.verdict import Verdict

NO_NCU = Verdict.skip("Nsight Compute is not installed", "put ncu on PATH, or name it in NCU")
# Application replay keeps the caches as the kernel's own set-up left them. The card's clocks are left alone.
NCU_OPTIONS = (
    *("--csv", "--print-units", "base", "--profile-from-start", "off"),
    *("--clock-control", "none", "--cache-control", "none", "--replay-mode", "application"),
)


def counters_for(measures: Iterable[Measure], arch: str) -> list[str]:
    return list(ncu_names(sorted({each.metric for measure in measures for each in measure.counters}), arch))


def unknown_counters(arch: str) -> Verdict:
    return Verdict.skip(f"the counters of {arch} are not known")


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
