"""Proves that a stream of loads or stores is limited by memory, and not by the work that goes with it."""

import math
from collections import Counter
from collections.abc import Mapping

from calib.core.listing import Instruction, matches
from calib.validate.prover.census import SLIP, Census, check_followed
from calib.validate.prover.flaw import Flaw, SourceFlaw
from calib.validate.prover.region import LARGEST_BLOCK

FEW_LINKS = 3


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
            raise SourceFlaw("wrong-count", detail, "correct the kernel or the claim")
        accesses |= found
    return accesses


def check_slots(census: Census, accesses: Mapping[int, int], work: Mapping[int, int], set_up: int) -> None:
    """`work` is all that runs beside the accesses, of which `set_up` instructions are free."""
    code, unit, count = census.region.code, census.unit, sum(accesses.values())
    cycles = sum(n * _cycles(census, code[at]) for at, n in accesses.items())
    issued = sum(work.values()) + count
    remedy = "do less for each access: unroll the loop, and give the addresses constant offsets"
    if issued - set_up > cycles * unit.SCHEDULERS:
        detail = (
            f"{issued / count:.1f} instructions run for each {census.sample.opcode}, "
            f"and {cycles * unit.SCHEDULERS / count:.3g} can issue in the time that it takes"
        )
        raise Flaw("foreign-work", detail, remedy)
    by_pipe: Counter[tuple[str, int]] = Counter()
    for at, times in work.items():
        if pipe := unit.pipe_of(code[at].opcode):
            by_pipe[pipe] += times
    for (name, lanes), times in by_pipe.items():
        interval = unit.WARP / lanes
        if (times - set_up) * interval > cycles:
            detail = (
                f"the {name} pipe needs {times * interval / count:.1f} cycles for each "
                f"{census.sample.opcode}, which itself takes {cycles / count:.3g}"
            )
            raise Flaw("foreign-work", detail, remedy)
    _check_chain(census, accesses, work, cycles / count)


def _check_chain(census: Census, accesses: Mapping[int, int], work: Mapping[int, int], cycles: float) -> None:
    """A few links for each access are let pass, as several blocks may share the SM and hide them."""
    flow = census.region.flow
    latencies = {at: census.unit.role_of(flow.code[at].opcode).latency for at in work}
    warps = math.ceil((census.claim.threads or LARGEST_BLOCK) / census.unit.WARP)
    for latency in set(latencies.values()):
        as_slow = {at for at in work if latencies[at] >= latency}
        links = flow.longest(as_slow) / max(1, len(flow.steps(accesses)))
        if links > FEW_LINKS + census.sample.width // 4 and links * latency > cycles * warps:
            detail = (
                f"a chain takes {links * latency:.0f} cycles for each {census.sample.opcode}, "
                f"and one from every warp takes {cycles * warps:.3g}"
            )
            raise Flaw("foreign-work", detail, "use several accumulators, or more threads")


def _cycles(census: Census, access: Instruction) -> float:
    """For which one warp's access holds its level. An atomic both reads and writes."""
    moved = census.unit.WARP * access.width * (2 if access.access == "update" else 1)
    return moved / census.unit.bytes_a_cycle(access, census.claim.level)
