"""Ways of measuring a GPU."""

from collections.abc import Mapping
from functools import cache

from calib.methods.by_name import methods_in
from calib.methods.gpu.method import GpuMethod


@cache
def gpu_methods() -> Mapping[str, GpuMethod]:
    return methods_in(__name__)
