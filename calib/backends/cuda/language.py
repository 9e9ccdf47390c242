"""What a spec may say of a `cuda(...)` target."""

from collections.abc import Mapping

from calib.backends.cuda.methods import gpu_methods
from calib.backends.cuda.metrics import GPU_METRICS
from calib.core.machine import GPU_FACTS
from calib.core.signature import MethodSignature


def facts() -> Mapping[str, str]:
    return GPU_FACTS


def methods() -> tuple[MethodSignature, ...]:
    return tuple(method.signature for method in gpu_methods().values())


def counters() -> Mapping[str, str]:
    return {name: metric.unit for name, metric in GPU_METRICS.items()}


def default_arch() -> str:
    return ""
