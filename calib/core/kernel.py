"""A CUDA kernel, and what it says lies between its two clock reads."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["latency", "throughput", "empty"]
LEVELS = ("shared", "constant", "L1", "L2", "DRAM")


@dataclass(frozen=True)
class Part:
    """`count` SASS instructions whose whole opcode, modifiers included, matches the pattern `opcode`.

    Of `glue`, such as the PRMT that joins two halves, ptxas may leave out some or all.
    """

    opcode: str
    count: int = 1
    glue: bool = False


@dataclass(frozen=True)
class KernelClaim:
    """Each thread of `function` runs the PTX instruction `op` `ops` times, and each becomes `lowering`.

    A `latency` is one chain, through the address in a load. A `throughput` has no chain of that length,
    unless it has the threads to hide one. An `empty` kernel reads no clock and does nothing.

    With `per_trip`, the region's one loop takes its trip count from the kernel's first parameter, and `ops`
    is for one trip. Such a kernel is timed at N and 2N trips, so what lies outside its loop cancels.

    `beside` is what else a trip may hold, at most. Where no register links one `op` to the next, the
    instruction that matches `waits` does: one lies between each two, and may be retried in a loop of its own.
    `level` is one of LEVELS, or empty. `threads` is a block's, or 0 when unknown.
    `descriptor` is the constant that tcgen05.mma takes its shape and types from. With `any_shape`, only its
    types must be those.
    """

    function: str
    op: str
    kind: Kind
    ops: int
    lowering: tuple[Part, ...]
    threads: int = 0
    level: str = ""
    per_trip: bool = False
    beside: tuple[Part, ...] = ()
    waits: str = ""
    descriptor: int | None = None
    any_shape: bool = False


@dataclass(frozen=True)
class Kernel:
    """One .cu file, named after the claim's function. A block needs `shared_bytes` of dynamic shared memory.

    `work` is what one block does in a trip: thread operations, or MACs for a matrix instruction.
    """

    source: str
    claim: KernelClaim
    summary: str
    work: int = 0
    shared_bytes: int = 0

    @property
    def name(self) -> str:
        return self.claim.function
