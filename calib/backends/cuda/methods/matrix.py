"""Kernels that time a matrix instruction: mma.sync, wgmma or tcgen05.mma."""

from dataclasses import replace

from calib.backends.cuda.methods.matrix_operands import Mma, tile_layout
from calib.backends.cuda.methods.render import render_kernel
from calib.core.kernel import Kernel, KernelClaim, Part

WARP, WARPGROUP = 32, 128
SHARED = "shared memory"
MAILBOX_BYTES = 32  # the size of tcgen05.cuh's Mailbox
TCGEN05_COMMIT, MBARRIER_WAIT = r"UTCBAR", r"SYNCS\.PHASECHK\.TRANS64\.TRYWAIT"
WGMMA_FENCE, WGMMA_WAIT = r"WARPGROUP\.ARRIVE", r"WARPGROUP\.DEPBAR\.LE"


def _mma_sync(mma: Mma, claim: KernelClaim, arch: str, variant: int) -> Kernel:
    if claim.kind == "latency":
        warps, chains, ops = ((1, 1, 64), (1, 1, 128))[variant]
        summary = f"{ops} {claim.op} in one chain, through the accumulator"
    else:
        warps, chains, ops = ((16, 4, 32), (8, 8, 64))[variant]
        summary = f"{ops} {claim.op} in {chains} independent chains, in each of {warps} warps"
    warp_bits = WARP * max(32, mma.register_bits)
    return render_kernel(
        "mma",
        arch,
        replace(claim, ops=ops, threads=warps * WARP),
        summary,
        work=warps * ops * mma.macs,
        mma=mma,
        chains=chains,
        a=mma.m * mma.k * mma.register_bits // warp_bits,
        b=mma.k * mma.n * mma.register_bits // warp_bits,
        d=mma.m * mma.n * mma.sum.bits // warp_bits,
    )


def _wgmma(mma: Mma, claim: KernelClaim, arch: str, variant: int) -> Kernel:
    if claim.kind == "latency":
        # Where A lies changes a latency, so both variants keep it in one place.
        ops = batches = (4, 8)[variant]
        groups, source, waits = 1, SHARED, WGMMA_WAIT
        summary = f"{ops} {claim.op} with A in {source}, each waited for before the next starts"
    else:
        groups, source = ((2, SHARED), (3, "registers"))[variant]
        ops, batches, waits = 8, 1, ""
        summary = f"{ops} {claim.op} with A in {source}, back to back in each of {groups} warpgroups"
    beside = (Part(WGMMA_FENCE, batches), Part(WGMMA_WAIT, batches))
    return render_kernel(
        "wgmma",
        arch,
        replace(claim, ops=ops, threads=groups * WARPGROUP, beside=beside, waits=waits),
        summary,
        work=groups * ops * mma.macs,
        shared_bytes=mma.tile_bytes,
        mma=mma,
        layout=tile_layout("wgmma"),
        a_in_registers=source != SHARED,
        d=mma.m * mma.n * mma.sum.bits // (WARPGROUP * 32),
    )


def _tcgen05(mma: Mma, claim: KernelClaim, arch: str, variant: int) -> Kernel:
    beside: tuple[Part, ...] = ()
    if claim.kind == "latency":
        ops = (4, 8)[variant]  # even, so that a trip leaves the barrier's phase as it found it
        source, waits, manner = SHARED, MBARRIER_WAIT, "each waited for before the next starts"
        # After a wait, ptxas sets the descriptor's two words anew. Each trip it also makes the two phases.
        constants = (Part("UMOV", 2 * ops), Part(r"(IMAD\.)?MOV(\.U32)?|SHF\.L\.U32", 3))
        beside = (Part(TCGEN05_COMMIT, ops), Part(waits, ops), *constants)
    else:
        # CUTLASS has K = 96 only with A in shared memory.
        ops, source = ((8, SHARED), (16, SHARED if mma.k == 96 else "tensor memory"))[variant]
        waits, manner = "", "back to back"
    return render_kernel(
        "tcgen05",
        arch,
        replace(
            claim,
            ops=ops,
            threads=WARPGROUP,
            beside=beside,
            waits=waits,
            descriptor=mma.instruction_descriptor,
        ),
        f"{ops} {claim.op} of shape {mma.m}x{mma.n}x{mma.k} on {mma.inputs} with A in {source}, "
        f"from one thread, {manner}",
        work=ops * mma.macs,
        shared_bytes=mma.tile_bytes + MAILBOX_BYTES,
        mma=mma,
        layout=tile_layout("tcgen05"),
        a_in_tensor_memory=source != SHARED,
    )


MATRIX_FAMILIES = {"mma": _mma_sync, "wgmma": _wgmma, "tcgen05": _tcgen05}
