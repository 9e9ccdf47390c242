"""Proves that the operations form one chain for a latency, and leave room to overlap for a throughput."""

from itertools import pairwise

from calib.backends.cuda.prover.census import SLIP, Census
from calib.backends.cuda.prover.flaw import Flaw
from calib.backends.cuda.prover.meaning import WARP
from calib.core.listing import Instruction
from calib.isas.sass.table import commit_for, lanes_of, matches

SCHEDULERS = 4
ENOUGH_IN_FLIGHT = 4
MOVES_ON_CHAIN = 8  # operations for each move that ptxas may put between two, at the turn of a loop


def check_shape(census: Census) -> str:
    """Says what was proved."""
    claim = census.claim
    if claim.waits:
        return _check_waits(census)
    length, longest = census.chains.length(census.ops), census.chains.longest(census.ops)
    chains = length / longest
    if claim.kind == "latency" and longest * census.part.count < length:
        detail = f"the operations overlap: in the first trips, the longest chain has {1 / chains:.0%} of them"
        raise Flaw("not-a-chain", detail, "make each operation take the result of the one before")
    _check_links(census)
    if claim.kind == "latency":
        return "in one chain"
    _check_overlap(census, chains)
    return "with no chain" if longest == 1 else f"in {round(chains):,} chain{'s' * (round(chains) > 1)}"


def _check_links(census: Census) -> None:
    code, claim = census.region.code, census.claim
    between = census.chains.around(census.own)[1] if census.others else set()
    allowed = [part.opcode for part in claim.beside]
    extra = {
        at: n
        for at, n in census.others.items()
        if at in between and not any(matches(pattern, code[at].opcode) for pattern in allowed)
    }
    moves = sum(n for at, n in extra.items() if code[at].role == "move")
    work = sum(extra.values()) - moves
    if claim.kind == "throughput" and census.sample.access != "none":
        return  # other warps hide an address's arithmetic, which is weighed as stray work
    if work > claim.ops // SLIP or moves > claim.ops // MOVES_ON_CHAIN:
        worst = max(extra, key=lambda at: (bool(work) and code[at].role != "move", extra[at]))
        detail = f"{work + moves:,} other instructions lie on the chain, such as `{code[worst].text}`"
        raise Flaw("extra-op-in-chain", detail, "feed each result straight into the next operation")


def _check_overlap(census: Census, chains: float) -> None:
    claim, role = census.claim, census.role
    needed = -(-role.latency // max(1, role.interval))
    warps = max(1, claim.threads // (WARP * SCHEDULERS))
    if chains >= 1.5:
        needed = min(needed, ENOUGH_IN_FLIGHT) if claim.threads and not claim.per_trip else 0
    if round(chains) * warps < needed:
        hidden = f"{claim.threads:,} threads are too few" if claim.threads else "no threads are claimed"
        shape = "one chain" if chains < 1.5 else f"only {round(chains)} chains"
        detail = f"the operations form {shape}, and {hidden} to hide the latency"
        raise Flaw("too-serial", detail, "use independent chains, or more threads", by_ptxas=False)


def check_crowding(census: Census, warps: int) -> None:
    """Enough warps fill the pipe, and then a chain shows their turns and not its latency."""
    claim, role = census.claim, census.role
    if claim.kind != "latency" or claim.per_trip or not claim.threads:
        return
    # Where an SM has two FP64 lanes, they run its FP64 matrix instructions too.
    narrow = census.sample.opcode.startswith("DMMA") and lanes_of("FP64", census.generation) < WARP
    if warps > (1 if narrow else role.warps):
        detail = f"{warps} warps run the chain, and may queue for the pipe"
        raise Flaw("crowded", detail, "time a latency with one warp", by_ptxas=False)


def _drains(instruction: Instruction, waits: str) -> bool:
    """Whether it waits for everything that is outstanding, and not just for all but the last few."""
    partial = "DEPBAR" in instruction.opcode and instruction.sources[1:2] not in ((), ("0x0",))
    return matches(waits, instruction.opcode) and not partial


def _check_waits(census: Census) -> str:
    claim, region = census.claim, census.region
    if matches(claim.waits, census.sample.opcode):
        return "back to back"
    commit, committed = commit_for(census.sample.opcode), True
    order = []  # False for an operation, and True for a wait that sees it
    for at in region.path:
        if at in census.ops:
            order.append(False)
            committed = not commit
        elif matches(commit, region.code[at].opcode):
            committed = True
        elif committed and _drains(region.code[at], claim.waits):
            order.append(True)
    overlapping = sum(not first and not second for first, second in pairwise(order))
    if claim.kind == "latency" and overlapping:
        raise Flaw("not-a-chain", "an operation starts with no wait for the one before", "wait after each")
    if not claim.per_trip and not order[-1]:
        detail = "the clock is read with no wait for the last operations"
        raise Flaw(
            "unfinished", detail, "commit them, and wait, before the second clock read", by_ptxas=False
        )
    if claim.kind == "latency":
        return "each waited for"
    if census.role.name == "tensor" and not overlapping and order.count(False) > 1:
        remedy = "leave the accumulators alone until the wait, and wait once for many"
        raise Flaw("serialised", "each operation is waited for before the next starts", remedy)
    return "free to overlap"
