"""A GPU fill's holes, as the forms that the templates take. What the PTX must become is never a hole."""

import re
from dataclasses import replace

from calib.backends.cuda.methods.matrix_operands import INPUTS, SUMS
from calib.backends.gpu.method import GpuRequest
from calib.core.fill import Holes
from calib.core.kernel import Kernel
from calib.isas.sass.ptx_forms import Form

# A dense mma.sync whose A and B have one type, as have its C and D.
MMA_SYNC = re.compile(
    rf"mma\.sync\.aligned\.m(?P<m>\d\d?)n(?P<n>\d\d?)k(?P<k>\d{{1,3}})\.row\.col(\.satfinite|\.kind::f8f6f4)?"
    rf"\.(?P<sums>{'|'.join(SUMS)})\.(?P<inputs>{'|'.join(INPUTS)})\.(?P=inputs)\.(?P=sums)(\.r[nzmp])?"
)


def unlowered_form(holes: Holes) -> Form:
    if matrix := MMA_SYNC.fullmatch(holes["ptx"]):
        shape = [int(matrix[side]) for side in "mnk"]
        types = {key: matrix[key] for key in ("inputs", "sums")}
        return Form(ptx=holes["ptx"], family="mma", holes={"shape": shape, **types})
    written = {key: holes[key] for key in ("operands", "bits", "paired", "memory")}
    return Form(ptx=holes["ptx"], holes={**written, "start": int(holes["start"], 16), "moved": True})


def lowered(request: GpuRequest, kernel: Kernel) -> Kernel:
    """The library's own kernels come back as they are."""
    if request.holes is None:
        return kernel
    return replace(kernel, claim=replace(kernel.claim, lowering=request.lower(kernel)))
