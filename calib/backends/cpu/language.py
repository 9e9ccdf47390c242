"""What a spec may say of a `cpu(...)` target."""

from collections.abc import Mapping

from calib.backends.cpu.host import host_arch
from calib.backends.cpu.methods import timed_methods
from calib.core.machine import FACTS
from calib.core.signature import MethodSignature
from calib.counters.metrics import METRICS


def facts() -> Mapping[str, str]:
    return FACTS


def methods() -> tuple[MethodSignature, ...]:
    return tuple(method.signature for method in timed_methods().values())


def counters() -> Mapping[str, str]:
    return {name: metric.unit for name, metric in METRICS.items()}


def default_arch() -> str:
    return host_arch()
