"""Checks what the count of an opcode does not show: a fused operation, a cache operator, a descriptor."""

from calib.backends.cuda.prover.source import points_into_shared
from calib.core.kernel import KernelClaim
from calib.core.listing import Instruction, matches
from calib.isas.sass.ptx import PtxFunction
from calib.isas.sass.ptx_fusion import fused_name
from calib.isas.sass.table import has_generic_address, is_served_by
from calib.validate.prover.census import SLIP, Census
from calib.validate.prover.flaw import CompilerFlaw, SourceFlaw

MULTIPLY_ADD = r"HFMA2(\..*)?|IMAD(\.(WIDE|HI))?(\.U32)?"
# The first bit and the length of each field of a tcgen05.mma's instruction descriptor, from the PTX manual.
TYPES = {"sparsity": (2, 1), "type of A": (7, 3), "type of B": (10, 3)}
ACCUMULATOR, SCALES = {"accumulator type": (4, 2)}, {"scale type": (23, 1)}
SHAPE = {"N / 8": (17, 6), "M / 16": (24, 5), "K": (31, 1)}
SAME_WIDTH = {"kind::f8f6f4": ({0, 1}, {3, 4}), "kind::mxf8f6f4": ({0, 1}, {3, 4})}  # the fp8s, and the fp6s
FULL_RATE = {"N / 8": 64 // 8, "M / 16": 128 // 16}


def check_operations(ptx: PtxFunction, census: Census) -> None:
    _check_unfused(census)
    _check_level(census, ptx)
    _check_descriptor(census)


def _check_unfused(census: Census) -> None:
    """ptxas spells some multiplies and adds as multiply-adds, and then only the operands tell them apart."""
    claim = census.claim
    mnemonic, _, suffix = claim.op.partition(".")
    if mnemonic not in ("mul", "add", "sub") or sum(part.count for part in claim.required) > 1:
        return
    fused = {at: n for at, n in census.ops.items() if _does_both(census.region.code[at], mnemonic)}
    if sum(fused.values()) > claim.ops // SLIP:
        text = census.region.code[next(iter(fused))].text
        detail = f"{sum(fused.values()):,} of the operations both multiply and add, as `{text}` does"
        remedy = f"claim {fused_name(f'mul.{suffix}') or census.sample.opcode}, or keep the two apart"
        raise CompilerFlaw("wrong-opcode", detail, remedy)


def _does_both(instruction: Instruction, mnemonic: str) -> bool:
    if not matches(MULTIPLY_ADD, instruction.opcode):
        return False
    sources = [source.lstrip("-").partition(".H")[0] for source in instruction.sources]
    return sources[-1] not in ("RZ", "URZ", "0", "0.0") if mnemonic == "mul" else "1" not in sources[:2]


def _check_level(census: Census, ptx: PtxFunction) -> None:
    claim = census.claim
    for opcode in sorted({census.region.code[at].opcode for at in census.ops}) if claim.level else ():
        if claim.level == "shared" and has_generic_address(opcode) and points_into_shared(ptx):
            continue
        cached = claim.level in ("L2", "DRAM") and is_served_by("L1", opcode)
        if is_served_by(claim.level, opcode) or (
            cached and (claim.kind, claim.level) == ("throughput", "DRAM")
        ):
            continue
        if cached:
            raise SourceFlaw(
                "wrong-cache-operator", f"{opcode} may hit in L1", "use ld.global.cg, which passes L1 by"
            )
        detail = f"{opcode} is not served by {claim.level}"
        raise SourceFlaw("wrong-cache-operator", detail, "correct the level or the instruction")


def _check_descriptor(census: Census) -> None:
    claim, sample = census.claim, census.sample
    if claim.descriptor is None:
        return
    for found in census.region.descriptors or {None}:
        if not isinstance(found, int):
            detail = f"the descriptor of {sample.opcode} is not a constant"
            raise SourceFlaw("not-followed", detail, "make it one")
        if fault := _difference(claim, claim.descriptor, found):
            detail = f"{sample.opcode} is given {found:#010x}, {fault}"
            raise SourceFlaw("wrong-descriptor", detail, f"{claim.descriptor:#010x} is right")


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
