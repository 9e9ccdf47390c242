"""The kernel of an operation in the tables, with no spec around it."""

from calib.backends.cuda.methods.instruction import instruction_kernel
from calib.backends.gpu.method import GpuRequest
from calib.core.machine import Machine


def kernel_of(operation, kind, arch, variant=0):
    request = GpuRequest({}, Machine(arch, "", frozenset(), arch), variant, table=arch, inspect=None)
    return instruction_kernel(request, operation, kind)
