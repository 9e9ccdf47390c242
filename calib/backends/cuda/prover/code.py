"""Stage 1 for a CUDA kernel: proves its claim from its SASS, and asks the PTX who is to blame."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from calib.backends.cuda.prover.census import SLIP, Census, is_operation, is_part, required, take_census
from calib.backends.cuda.prover.descriptor import check_descriptor
from calib.backends.cuda.prover.flaw import Flaw, NotFollowed
from calib.backends.cuda.prover.halves import clear_unused_halves
from calib.backends.cuda.prover.meaning import WARP
from calib.backends.cuda.prover.region import SASS, Timed, find_regions
from calib.backends.cuda.prover.shape import check_crowding, check_shape
from calib.backends.cuda.prover.source import (
    blame,
    check_clocks,
    has_one_issuer,
    points_into_shared,
    read_source,
)
from calib.backends.cuda.prover.strays import check_strays, loop_control
from calib.core.kernel import KernelClaim
from calib.core.listing import Instruction, Listing
from calib.core.verdict import Verdict
from calib.isas.sass.ptx import PtxFunction
from calib.isas.sass.ptx_fusion import fused_name, with_fused
from calib.isas.sass.ptx_spelling import is_machine_opcode, same_but_for_caching
from calib.isas.sass.table import is_served_by, matches, or_narrowed, wait_for

MULTIPLY_ADD = r"HFMA2(\..*)?|IMAD(\.(WIDE|HI))?(\.U32)?"


def check_kernel(claim: KernelClaim, sass: Listing, ptx: PtxFunction) -> Verdict:
    """A rejection reads `FLAW: evidence (WHO is at fault)`."""
    try:
        return Verdict.ok(prove_kernel(claim, sass, ptx))
    except Flaw as flaw:
        return rejection(flaw)


def rejection(flaw: Flaw) -> Verdict:
    return Verdict.fail(f"{flaw} ({'ptxas' if flaw.by_ptxas else 'the source'} is at fault)", flaw.remedy)


def prove_kernel(
    claim: KernelClaim, sass: Listing, ptx: PtxFunction, given: Mapping[str, int] | None = None
) -> str:
    """Says what was proved, or raises a Flaw. `given` has the arguments that are known, by their places."""
    if claim.kind == "empty":
        return _prove_empty(sass)
    if is_machine_opcode(claim.op):
        return _prove_opcode(claim, sass, ptx, given)
    written = with_fused(ptx, claim.op).listing.instructions
    if not any(same_but_for_caching(claim.op, each.opcode) for each in written):
        raise Flaw(
            "wrong-opcode", f"the kernel's PTX has no {claim.op}", "correct the kernel or the claim", False
        )
    if not required(claim):
        raise Flaw("dead", f"{claim.op} becomes no instruction of its own", by_ptxas=True)
    claim = _with_waits(claim, sass)
    source = read_source(claim, ptx, given)
    try:
        claim = _with_narrowing(claim)
        proved = _prove(claim, _timed(claim, sass, source.from_end, given), ptx)
    except Flaw as flaw:
        raise blame(flaw, claim, source) from None
    if source.flaw and source.region:
        raise Flaw(source.flaw.name, source.flaw.detail, source.flaw.remedy, by_ptxas=False)
    return proved


def _prove_opcode(
    claim: KernelClaim, sass: Listing, ptx: PtxFunction, given: Mapping[str, int] | None
) -> str:
    """With no PTX instruction to compare, no flaw is laid on ptxas."""
    if not required(claim):
        raise Flaw("wrong-opcode", f"the kernel's SASS has no {claim.op}", "see its listing", False)
    claim = _with_waits(claim, sass)
    timed = _timed(claim, sass, None, given)
    check_clocks(claim, ptx, timed.from_end, given)
    return _prove(claim, timed, ptx)


def _with_waits(claim: KernelClaim, sass: Listing) -> KernelClaim:
    own = (i.opcode for i in sass.instructions if is_part(i, required(claim)[0]))
    return replace(claim, waits=claim.waits or wait_for(next(own, "")))


def _with_narrowing(claim: KernelClaim) -> KernelClaim:
    if claim.kind != "latency" or claim.per_trip:
        return claim
    return replace(claim, lowering=tuple(replace(p, opcode=or_narrowed(p.opcode)) for p in claim.lowering))


def _prove_empty(sass: Listing) -> str:
    if not sass.instructions:
        raise NotFollowed("the listing holds no instructions")
    for instruction in sass.instructions:
        if instruction.flow == "return" and not instruction.guard:
            break
        if instruction.role not in ("move", "padding"):
            raise Flaw("foreign-work", f"an empty kernel runs `{instruction.text}`", by_ptxas=False)
    return "the kernel does nothing"


def _timed(claim: KernelClaim, sass: Listing, from_end: int | None, given: Mapping[str, int] | None) -> Timed:
    def is_op(instruction: Instruction) -> bool:
        """What is counted with the operations must be as sure to run."""
        counted = instruction.access != "none" and any(is_part(instruction, part) for part in claim.beside)
        return counted or is_operation(claim, instruction)

    return find_regions(claim, clear_unused_halves(sass), SASS, is_op, has_one_issuer(claim), from_end, given)


def _prove(claim: KernelClaim, timed: Timed, ptx: PtxFunction) -> str:
    is_op = partial(is_operation, claim)
    working = [region for region in timed.regions if region.where(is_op) or not has_one_issuer(claim)]
    summaries: list[str] = []
    by_warp: dict[int, set[int]] = {}
    for region in sorted(working or timed.regions, key=lambda each: each.threads):
        try:
            census = take_census(claim, region, ptx.generation)
        except Flaw as flaw:
            if region.threads[0] == 0:
                raise
            raise _divergent(claim, f"in thread {region.threads[0]}, {flaw.detail}") from None
        _check_unfused(census)
        _check_level(census, ptx)
        check_descriptor(claim, region, census.sample)
        shape = check_shape(census)
        check_strays(census)
        _check_every_thread_works(census, timed)
        _check_warps_keep_together(census, by_warp, timed)
        summaries.append(_summary(census, shape))
    check_crowding(census, len({thread // WARP for region in working for thread in region.threads}))
    return summaries[0]


def _divergent(claim: KernelClaim, detail: str) -> Flaw:
    remedy = "give every thread the same work" + ", or give the block's size" * (not claim.threads)
    return Flaw("divergent", detail, remedy, by_ptxas=False)


def _check_every_thread_works(census: Census, timed: Timed) -> None:
    """A thread that reads no clock still counts towards a block's throughput."""
    claim = census.claim
    if claim.kind != "throughput" or not claim.threads or has_one_issuer(claim):
        return
    for run in timed.untimed:
        ran = {at for stretch in run.stretches for piece in stretch.counts for at in piece.places}
        if not ran >= census.ops.keys():
            raise _divergent(claim, f"thread {run.threads[0]} of {claim.threads:,} never runs the operations")


def _check_warps_keep_together(census: Census, by_warp: dict[int, set[int]], timed: Timed) -> None:
    """Lanes that run different copies of the work run them in turn."""
    threads = census.region.threads
    if any(other.threads == threads for other in timed.regions if other is not census.region):
        return  # the same threads, on both sides of a branch that could not be decided
    for warp in {thread // WARP for thread in threads}:
        if by_warp.setdefault(warp, set(census.ops)) != census.ops.keys():
            raise _divergent(census.claim, f"the threads of warp {warp} run different copies of the work")


def _check_unfused(census: Census) -> None:
    """ptxas spells some multiplies and adds as multiply-adds, and then only the operands tell them apart."""
    claim = census.claim
    mnemonic, _, suffix = claim.op.partition(".")
    if mnemonic not in ("mul", "add", "sub") or sum(part.count for part in required(claim)) > 1:
        return
    fused = {at: n for at, n in census.ops.items() if _does_both(census.region.code[at], mnemonic)}
    if sum(fused.values()) > claim.ops // SLIP:
        text = census.region.code[next(iter(fused))].text
        detail = f"{sum(fused.values()):,} of the operations both multiply and add, as `{text}` does"
        remedy = f"claim {fused_name(f'mul.{suffix}') or census.sample.opcode}, or keep the two apart"
        raise Flaw("wrong-opcode", detail, remedy, by_ptxas=True)


def _does_both(instruction: Instruction, mnemonic: str) -> bool:
    if not matches(MULTIPLY_ADD, instruction.opcode):
        return False
    sources = [source.lstrip("-").partition(".H")[0] for source in instruction.sources]
    return sources[-1] not in ("RZ", "URZ", "0", "0.0") if mnemonic == "mul" else "1" not in sources[:2]


def _check_level(census: Census, ptx: PtxFunction) -> None:
    claim = census.claim
    for opcode in {census.region.code[at].opcode for at in census.ops} if claim.level else ():
        if claim.level == "shared" and opcode.startswith(("LD.", "ST.")) and points_into_shared(ptx):
            continue
        streams = claim.kind == "throughput" and claim.level == "DRAM" and is_served_by("L1", opcode)
        if not is_served_by(claim.level, opcode) and not streams:
            cached = claim.level in ("L2", "DRAM") and is_served_by("L1", opcode)
            detail = f"{opcode} " + ("may hit in L1" if cached else f"is not served by {claim.level}")
            remedy = (
                "use ld.global.cg, which passes L1 by" if cached else "correct the level or the instruction"
            )
            raise Flaw("wrong-cache-operator", detail, remedy, by_ptxas=False)


def _summary(census: Census, shape: str) -> str:
    code, where = census.region.code, "each trip holds" if census.claim.per_trip else "each thread runs"
    opcodes = " or ".join(sorted({code[at].opcode for at in census.ops}))
    besides = (
        f"{loop_control(census):,} instructions of loop control and {sum(census.others.values()):,} others"
    )
    return f"{where} {census.total:,} {opcodes} {shape}, beside {besides}"
