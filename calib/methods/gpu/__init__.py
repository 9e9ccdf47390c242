"""Ways of measuring a GPU."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module

from calib.core.discovery import parts_of
from calib.methods.gpu.method import GpuMethod


@cache
def gpu_methods() -> Mapping[str, GpuMethod]:
    modules = (import_module(f"{__name__}.{part}") for part in parts_of(__name__))
    return {
        method.signature.name: method for module in modules for method in getattr(module, "methods", tuple)()
    }
