"""Proves that a stream of loads or stores is limited by memory, and not by the work that goes with it."""

import math
from collections import Counter
from collections.abc import Mapping

from calib.backends.cuda.prover.census import SLIP, Census, check_followed
from calib.backends.cuda.prover.flaw import Flaw
from calib.backends.cuda.prover.meaning import WARP
from calib.backends.cuda.prover.shape import SCHEDULERS
from calib.core.listing import Instruction
from calib.isas.sass.table import bytes_a_cycle, is_served_by, lanes_of, matches, pipe_of, role_of

FEW_LINKS = 3
MOST_THREADS = 1024


def is_stream(census: Census) -> bool:
    return census.claim.kind == "throughput" and census.sample.access != "none" and not census.claim.per_trip


def accesses_of(census: Census) -> dict[int, int]:
    """The operations, and the other loads and stores that the claim counts with them."""
    code, accesses = census.region.code, dict(census.ops)
    for part in census.claim.beside:
        found = {at: n for at, n in census.others.items() if matches(part.opcode, code[at].opcode)}
        check_followed(census.claim, census.region, found)
        total = sum(n for at, n in found.items() if code[at].access != "none")
        if abs(total - part.count) > part.count // SLIP:
            name = part.opcode.replace("\\", "")
            detail = f"the timed region runs {total:,} loads or stores that are {name}, not {part.count:,}"
            raise Flaw("wrong-count", detail, "correct the kernel or the claim", by_ptxas=False)
        accesses |= found
    return accesses


def check_slots(census: Census, accesses: Mapping[int, int], work: Mapping[int, int], set_up: int) -> None:
    """`work` is all that runs beside the accesses, of which `set_up` instructions are free."""
    code, count = census.region.code, sum(accesses.values())
    cycles = sum(n * _cycles(code[at], census.claim.level) for at, n in accesses.items())
    issued = sum(work.values()) + count
    remedy = "do less for each access: unroll the loop, and give the addresses constant offsets"
    if issued - set_up > cycles * SCHEDULERS:
        detail = (
            f"{issued / count:.1f} instructions run for each {census.sample.opcode}, "
            f"and {cycles * SCHEDULERS / count:.3g} can issue in the time that it takes"
        )
        raise Flaw("foreign-work", detail, remedy)
    by_pipe: Counter[str] = Counter()
    for at, times in work.items():
        by_pipe[pipe_of(code[at].opcode)] += times
    del by_pipe[""]
    for pipe, times in by_pipe.items():
        interval = WARP / lanes_of(pipe, census.generation)
        if (times - set_up) * interval > cycles:
            detail = (
                f"the {pipe} pipe needs {times * interval / count:.1f} cycles for each "
                f"{census.sample.opcode}, which itself takes {cycles / count:.3g}"
            )
            raise Flaw("foreign-work", detail, remedy)
    _check_chain(census, accesses, work, cycles / count)


def _check_chain(census: Census, accesses: Mapping[int, int], work: Mapping[int, int], cycles: float) -> None:
    """A few links for each access are let pass, as several blocks may share the SM and hide them."""
    code, chains = census.region.code, census.chains
    warps = math.ceil((census.claim.threads or MOST_THREADS) / WARP)
    for latency in {role_of(code[at].opcode).latency for at in work}:
        as_slow = {at for at in work if role_of(code[at].opcode).latency >= latency}
        links = chains.longest(as_slow) / max(1, chains.length(accesses))
        if links > FEW_LINKS + census.sample.width // 4 and links * latency > cycles * warps:
            detail = (
                f"a chain takes {links * latency:.0f} cycles for each {census.sample.opcode}, "
                f"and one from every warp takes {cycles * warps:.3g}"
            )
            raise Flaw("foreign-work", detail, "use several accumulators, or more threads")


def _cycles(access: Instruction, level: str) -> float:
    """For which one warp's access holds its level. An atomic both reads and writes."""
    if access.role != "global" or level not in ("L2", "DRAM"):
        generic = level == "shared" and access.opcode.startswith(("LD.", "ST."))
        level = "L2" if is_served_by("L2", access.opcode) and not generic else "L1"
    return WARP * access.width * (2 if access.access == "update" else 1) / bytes_a_cycle(level)
