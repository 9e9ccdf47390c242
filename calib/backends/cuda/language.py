"""What a spec may say of a `cuda(...)` target."""

from collections.abc import Mapping
from pathlib import Path

from calib.core.signature import INDEX, MethodSignature, Option

FACTS = {
    **dict.fromkeys(("sm_count", "registers_per_sm", "registers_per_block", "resident_blocks"), ""),
    **dict.fromkeys(("threads_per_sm", "threads_per_block", "warp_size"), ""),
    **dict.fromkeys(("shared_size", "shared_per_block", "constant_size", "l2_size", "dram_size"), "B"),
    "dram_bus_width": "bit",
    "dram_clock": "MHz",
    "clock": "MHz",
}


def options() -> Mapping[str, Option]:
    architecture = Option("text", "a GPU architecture, such as sm_90a", r"sm_[0-9]{2,3}[a-z]?")
    return {"arch": architecture, "device": INDEX, "like": architecture}


def libraries() -> Path:
    return Path(__file__).with_name("libraries")


def facts() -> Mapping[str, str]:
    return FACTS


def methods() -> tuple[MethodSignature, ...]:
    from calib.backends.cuda.methods import gpu_methods

    return tuple(method.signature for method in gpu_methods().values())


def counters() -> Mapping[str, str]:
    from calib.backends.cuda.metrics import GPU_METRICS

    return {name: metric.unit for name, metric in GPU_METRICS.items()}


def default_arch() -> str:
    return ""
