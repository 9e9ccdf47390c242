"""Reads the instruction descriptor that gives a tcgen05.mma its types and shape, which no opcode shows."""

from calib.backends.cuda.prover.flaw import Flaw
from calib.backends.cuda.prover.region import Region
from calib.core.kernel import KernelClaim
from calib.core.listing import Instruction

# The first bit and the length of each field, from the PTX manual.
TYPES = {"sparsity": (2, 1), "type of A": (7, 3), "type of B": (10, 3)}
ACCUMULATOR, SCALES = {"accumulator type": (4, 2)}, {"scale type": (23, 1)}
SHAPE = {"N / 8": (17, 6), "M / 16": (24, 5), "K": (31, 1)}
SAME_WIDTH = {"kind::f8f6f4": ({0, 1}, {3, 4}), "kind::mxf8f6f4": ({0, 1}, {3, 4})}  # the fp8s, and the fp6s
FULL_RATE = {"N / 8": 64 // 8, "M / 16": 128 // 16}


def check_descriptor(claim: KernelClaim, region: Region, sample: Instruction) -> None:
    if claim.descriptor is None:
        return
    for found in region.descriptors or {None}:
        if not isinstance(found, int):
            detail = f"the descriptor of {sample.opcode} is not a constant"
            raise Flaw("not-followed", detail, "make it one", by_ptxas=False)
        if fault := _difference(claim, claim.descriptor, found):
            detail = f"{sample.opcode} is given {found:#010x}, {fault}"
            raise Flaw("wrong-descriptor", detail, f"{claim.descriptor:#010x} is right", by_ptxas=False)


def _difference(claim: KernelClaim, wanted: int, found: int) -> str:
    fields = {**TYPES, **(SCALES if "block_scale" in claim.op else ACCUMULATOR), **SHAPE}
    alike = [codes for word in claim.op.split(".") for codes in SAME_WIDTH.get(word, ())]
    for name, (first, length) in fields.items():
        right, given = (descriptor >> first & (1 << length) - 1 for descriptor in (wanted, found))
        if claim.any_shape and name in SHAPE:
            if claim.kind == "throughput" and given < FULL_RATE.get(name, 0):
                return f"whose {name} of {given} is too small to reach the full rate"
        elif given != right and not (claim.any_shape and name.startswith("type") and {right, given} in alike):
            return f"whose {name} is {given}, not {right}"
    return "" if claim.any_shape or found == wanted else f"not {wanted:#010x}"
