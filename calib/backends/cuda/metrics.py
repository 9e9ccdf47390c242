"""The metrics that `expect counter` can name on a GPU, from Nsight Compute's counters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from calib.isas.sass.ptx_forms import table_architecture

CHIPS = {
    "sm_80": "ga100",
    "sm_86": "ga102",
    "sm_89": "ad102",
    "sm_90a": "gh100",
    "sm_100a": "gb100",
    "sm_103a": "gb110",
    "sm_120a": "gb202",
}


@dataclass(frozen=True)
class GpuMetric:
    """`scale` times the largest of the counters `names`, over the counter `per` if there is one.

    `names_on` replaces `names` on some chips.
    """

    unit: str
    names: tuple[str, ...]
    per: str = ""
    scale: float = 1
    names_on: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def counters(self, arch: str) -> tuple[str, ...]:
        """Empty for an architecture outside the tables, whose chip may count differently."""
        chip = CHIPS.get(table_architecture(arch) or "")
        return self.names_on.get(chip, self.names) if chip else ()


def _of_peak(*counters: str) -> tuple[str, ...]:
    """An average over all SMs, divided by their average active cycles, so idle SMs do not dilute it."""
    return tuple(f"sm__{counter}.avg.pct_of_peak_sustained_active" for counter in counters)


def _hit_rate(sectors: str) -> GpuMetric:
    return GpuMetric("%", (f"{sectors}_lookup_hit.sum",), f"{sectors}.sum", 100)


# ga100 and gh100 send every other HFMA2 to the tensor pipe. The busier pipe is the one that limits.
FP16_ON_FMA, FP16_ON_TENSOR = (
    "inst_executed_pipe_fma_type_fp16",
    "inst_executed_pipe_tensor_op_hmma_type_hfma2",
)
# Only ga100, gh100 and gb100 run an FP64 mma in the tensor pipe (ncu --query-metrics --chip).
DMMA_ON_FP64 = "inst_executed_pipe_fp64_op_dmma"

GPU_METRICS: Mapping[str, GpuMetric] = {
    "ipc": GpuMetric("", ("sm__inst_executed.sum",), "sm__cycles_active.sum"),
    "issue_rate": GpuMetric("%", _of_peak("issue_active")),
    "fma_pipe_use": GpuMetric("%", _of_peak("pipe_fma_cycles_active")),
    "alu_pipe_use": GpuMetric("%", _of_peak("pipe_alu_cycles_active")),
    "fp16_pipe_use": GpuMetric(
        "%",
        _of_peak(FP16_ON_FMA),
        names_on={
            "ga100": _of_peak("inst_executed_pipe_fp16", FP16_ON_TENSOR),
            "gh100": _of_peak(FP16_ON_FMA, FP16_ON_TENSOR),
        },
    ),
    "fp64_pipe_use": GpuMetric("%", _of_peak("pipe_fp64_cycles_active")),
    "sfu_pipe_use": GpuMetric("%", _of_peak("inst_executed_pipe_xu")),
    "lsu_pipe_use": GpuMetric("%", _of_peak("inst_executed_pipe_lsu")),
    # Busy cycles, since one wgmma or tcgen05.mma is a single instruction that works for a hundred of them.
    "tensor_pipe_use": GpuMetric(
        "%",
        _of_peak("pipe_tensor_cycles_active"),
        names_on={
            **dict.fromkeys(("ga102", "gb110", "gb202"), _of_peak("pipe_tensor_cycles_active", DMMA_ON_FP64)),
            "ad102": _of_peak("pipe_tensor_cycles_active_v2", DMMA_ON_FP64),
        },
    ),
    "l1_hit_rate": _hit_rate("l1tex__t_sectors_pipe_lsu_mem_global_op_ld"),
    # The SMs' own reads: not instruction fetches, nor what one L2 partition asks of the other.
    "l2_hit_rate": _hit_rate("lts__t_sectors_srcunit_tex_op_read"),
    "l1_bytes": GpuMetric("B", ("l1tex__t_bytes.sum",)),
    "l2_bytes": GpuMetric("B", ("lts__t_bytes.sum",)),
    "dram_bytes": GpuMetric("B", ("dram__bytes.sum",)),
    "shared_bank_conflicts": GpuMetric(
        "",
        ("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",),
        "smsp__inst_executed_op_shared_ld.sum",
    ),
    "local_loads": GpuMetric("", ("smsp__inst_executed_op_local_ld.sum",)),
}


def ncu_names(metrics: Iterable[str], arch: str) -> tuple[str, ...]:
    """What to ask ncu's --metrics for, each name once."""
    names: list[str] = []
    for metric in (GPU_METRICS[name] for name in metrics):
        if counters := metric.counters(arch):
            names += [*counters, metric.per]
    return tuple(dict.fromkeys(filter(None, names)))


def metric_value(metric: str, arch: str, values: Mapping[str, float]) -> float | None:
    """None when a counter is missing, or a ratio is of nothing; that is never a zero."""
    wanted = GPU_METRICS[metric]
    counters = wanted.counters(arch)
    whole = values.get(wanted.per) if wanted.per else 1
    if not counters or not whole or any(name not in values for name in counters):
        return None
    return wanted.scale * max(values[name] for name in counters) / whole
