"""Ways of measuring a GPU."""

from collections.abc import Mapping
from functools import cache

from calib.methods.gpu import bandwidth, capacity, chase, instruction, own_kernel, scheduling, sector
from calib.methods.gpu.method import GpuMethod


@cache
def gpu_methods() -> Mapping[str, GpuMethod]:
    modules = (instruction, scheduling, chase, capacity, sector, bandwidth, own_kernel)
    return {method.signature.name: method for module in modules for method in module.methods()}
