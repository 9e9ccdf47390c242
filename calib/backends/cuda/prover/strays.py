"""Weighs whatever else a timed region runs, or waits for, against the operations that it claims."""

import math
import re
from collections.abc import Mapping

from calib.backends.cuda.prover.census import Census, without
from calib.backends.cuda.prover.flaw import Flaw
from calib.backends.cuda.prover.meaning import WARP
from calib.backends.cuda.prover.region import LARGEST_BLOCK
from calib.backends.cuda.prover.shape import ENOUGH_IN_FLIGHT, SCHEDULERS
from calib.backends.cuda.prover.slots import accesses_of, check_slots, is_stream
from calib.core.listing import Instruction
from calib.isas.sass.table import matches, role_named, role_of

NOTICEABLE = 0.03  # of the region's cycles, spent waiting for something else
STRAY_SHARE = 0.1  # of its operations, matched by a cheap instruction of another kind
STRAY_SLOTS = 0.05  # of its cycles, as issue slots that such instructions take
LOOP_SHARE = 1 / 3  # of its cycles, as issue slots that loop control takes
UNHIDDEN_SHARE = 0.1  # of its cycles, spent on its two ends, or on a latency's taken branches
UNFINISHED_SHARE = 0.25
SET_UP = 12  # cheap instructions that ptxas may schedule into any region
CONSTANTS_IN_A_TRIP = 4
BRACKETS = 4  # barriers and stores that run once, to line warps up or to wait for a result
COLD_LOAD = 600
CHEAP = ("arithmetic", "move", "constant", "fence", "branch")


def check_strays(census: Census) -> None:
    claim, code = census.claim, census.region.code
    others = {at: n for at, n in census.others.items() if not _serves_waiting(census, code[at])}
    if claim.beside and not claim.per_trip and not is_stream(census):
        detail = "only a throughput of loads or stores may count other operations with its own"
        raise Flaw("foreign-work", detail, "claim one operation", by_ptxas=False)
    others = without(others, claim.beside, 1, code)
    if claim.per_trip:
        _check_trip(census, others)
    else:
        _check_region(census, others)
        _check_scoreboards(census)
        _check_length(census)
    if is_stream(census):
        return  # its loop control has been held to the issue slots
    control = loop_control(census) - SET_UP * (not claim.per_trip)
    cycles = _cycles_each(census) * census.total
    if (
        control > LOOP_SHARE * cycles or _branch_stalls(census) > UNHIDDEN_SHARE * cycles
    ) and not claim.beside:
        detail = f"{loop_control(census):,} instructions of loop control go with {claim.ops:,} operations"
        raise Flaw("loop-overhead", detail, "unroll the loop", by_ptxas=False)


def loop_control(census: Census) -> int:
    return sum(n for at, n in census.region.counts.items() if at in census.region.control)


def _branch_stalls(census: Census) -> int:
    """The cycles by which a loop's branch outlasts the operation before it, which one chain cannot hide."""
    region = census.region
    if census.claim.kind != "latency":
        return 0
    tops = {at: region.code[at].target for at in region.counts}
    turns = sum(region.counts[at] for at, top in tops.items() if top is not None and top <= at)
    return turns * max(0, role_named("branch").latency - census.role.latency)


def _check_length(census: Census) -> None:
    """What a region gains or loses at its ends is only negligible if the region is long."""
    claim, code = census.claim, census.region.code
    if claim.waits:
        return
    barriers = sum(n == 1 and code[at].role == "barrier" for at, n in census.others.items())
    # A throughput fills and drains its pipe, and a chain's last link goes untimed unless something uses it.
    exposed = claim.kind == "throughput" or not _last_result_is_used(census)
    ends = barriers * role_named("barrier").latency + exposed * census.role.latency
    streams = claim.kind == "throughput" and census.sample.access != "none"
    cycles = _cycles(census) * (census.sample.width // 4 if streams else 1)
    if ends > UNHIDDEN_SHARE * cycles:
        detail = f"the operations take about {cycles:,} cycles, and the region's ends about {ends:,}"
        raise Flaw("too-short", detail, "time more operations", by_ptxas=False)


def _last_result_is_used(census: Census) -> bool:
    code, path = census.region.code, census.region.path
    last = max(step for step, at in enumerate(path) if at in census.ops)
    return any(code[at].reads & code[path[last]].writes for at in path[last + 1 :])


def _cycles_each(census: Census) -> int:
    return census.role.latency if census.claim.kind == "latency" else census.role.interval


def _serves_waiting(census: Census, instruction: Instruction) -> bool:
    waits = census.claim.waits
    barrier = instruction.opcode.startswith("SYNCS") and waits.startswith("SYNCS")
    return bool(waits) and (instruction.role == "fence" or barrier or matches(waits, instruction.opcode))


def _foreign(census: Census, counts: Mapping[int, int]) -> Flaw:
    code = census.region.code
    worst = max(counts, key=lambda at: counts[at] * role_named(code[at].role).latency)
    where = "each trip" if census.claim.per_trip else "the timed region"
    detail = f"{where} runs {sum(counts.values()):,} unclaimed instructions, such as `{code[worst].text}`"
    return Flaw("foreign-work", detail, "move other work out from between the clock reads")


def _check_trip(census: Census, others: dict[int, int]) -> None:
    code = census.region.code
    constants = {at: n for at, n in others.items() if code[at].role == "move" and not code[at].reads}
    if len(others) > len(constants) or sum(constants.values()) > CONSTANTS_IN_A_TRIP:
        raise _foreign(census, others)


def _check_region(census: Census, others: dict[int, int]) -> None:
    code, role = census.region.code, census.role
    cheap = {at: n for at, n in others.items() if code[at].role in CHEAP}
    feeding, _, using = census.chains.around(census.own)
    # A slow pipe leaves idle issue slots, in which addresses are made and results are kept alive.
    if is_stream(census):
        accesses = accesses_of(census)
        serving = set().union(*census.chains.around(accesses))
        cheap |= {at: n for at, n in others.items() if code[at].role == "double" and at in serving}
        control = {at: n for at, n in census.region.counts.items() if at in census.region.control}
        check_slots(census, accesses, cheap | control, SET_UP)
        idle, helping = math.inf, sum(n for at, n in cheap.items() if at in serving)
    elif role.name in ("tensor", "copy"):
        idle, helping = role.interval / 2, sum(cheap.values())
    else:
        slots = 3 + census.sample.width // 4 if census.sample.access != "none" else role.interval // 4
        idle, helping = slots, sum(n for at, n in cheap.items() if at in feeding or at in using)
    if census.claim.kind == "latency" and role.name == "double":
        # A split such as min.f64's works on words, and ptxas copies each to where it is needed.
        idle += sum(part.count for part in census.claim.lowering if part.glue)
    stray = sum(cheap.values()) - min(helping, idle * census.total)
    moves = min(stray, sum(n for at, n in cheap.items() if code[at].role == "move"))
    if stray - moves / 2 > min(STRAY_SHARE, STRAY_SLOTS * _cycles_each(census)) * census.total + SET_UP:
        raise _foreign(census, cheap)

    slow = {at: n for at, n in others.items() if at not in cheap}
    brackets = [at for at, n in slow.items() if n == 1 and _is_bracket(code[at])]
    slow = {at: n for at, n in slow.items() if at not in brackets[:BRACKETS]}
    sleeps = {at: n for at, n in slow.items() if code[at].opcode.startswith("NANOSLEEP")}
    if not sleeps.keys() <= census.region.unsure:  # only as the back-off of a wait
        raise _foreign(census, sleeps)
    slow |= _other_loops(census)
    if sum(n * _cost(code[at]) for at, n in slow.items()) > NOTICEABLE * _cycles(census):
        raise _foreign(census, slow)
    if sum(slow.values()) > STRAY_SHARE * census.total:
        raise _foreign(census, slow)


def _other_loops(census: Census) -> dict[int, int]:
    """The branches of loops that hold no operation, and so run in series with those that do."""
    region = census.region
    return {
        at: n
        for at, n in region.counts.items()
        if not census.claim.waits and n > 1 and (top := region.code[at].target) is not None and top <= at
        if region.code[at].flow == "branch" and not any(top <= op <= at for op in census.ops)
    }


def _is_bracket(instruction: Instruction) -> bool:
    return instruction.role == "barrier" or instruction.access == "store"


def _cost(instruction: Instruction) -> int:
    cold = instruction.role == "global" and instruction.access != "store"
    return COLD_LOAD if cold else role_of(instruction.opcode).latency


def _cycles(census: Census) -> int:
    """Roughly how long the operations take."""
    claim, role = census.claim, census.role
    if claim.kind == "latency":
        return claim.ops * role.latency
    return census.total * role.interval * max(1, (claim.threads or LARGEST_BLOCK) // (WARP * SCHEDULERS))


def _awaited(instruction: Instruction) -> frozenset[int]:
    named = re.match(r"DEPBAR\.LE SB(\d), 0x0", instruction.text)
    return instruction.awaits | {int(named[1])} if named else instruction.awaits


def _check_scoreboards(census: Census) -> None:
    """Loads that start before the region and end in it, and operations that end after it."""
    region, code = census.region, census.region.code
    busy: dict[int, list[Instruction]] = {}
    for at in (*region.earlier, region.opened):
        for scoreboard in _awaited(code[at]):
            busy.pop(scoreboard, None)
        for scoreboard in code[at].signals if code[at].access in ("load", "update") else ():
            busy.setdefault(scoreboard, []).append(code[at])

    timed_too: list[Instruction] = []
    started: dict[int, int] = {}
    finished = 0  # results of one kind arrive in order, so a wait for one is a wait for those before it
    issued = in_flight = 0
    for at in (*region.path, region.closed):
        for scoreboard in _awaited(code[at]):
            timed_too += busy.pop(scoreboard, ())
            finished = max(finished, started.pop(scoreboard, 0))
        issued += at in census.ops
        in_flight = max(in_flight, issued - finished)
        started.update(dict.fromkeys(code[at].signals if at in census.ops else (), issued))
    unfinished = issued - finished if census.sample.access in ("load", "update") else 0

    if unfinished and census.claim.kind == "latency":  # the warm-up's last load stands in for the chain's
        timed_too = [load for load in timed_too if load.opcode != census.sample.opcode]
    load = max(timed_too, key=_cost, default=None)
    if load and _cost(load) > NOTICEABLE * _cycles(census):
        detail = f"the region waits for `{load.text}`, which was issued before the first clock read"
        raise Flaw(
            "pending-load",
            detail,
            "run the operation once on every input before the clock is read",
            by_ptxas=False,
        )
    if unfinished > UNFINISHED_SHARE * census.total:
        detail = f"{unfinished:,} of the loads are still in flight at the second clock read"
        raise Flaw("unfinished", detail, "use their results before reading the clock", by_ptxas=False)
    _check_in_flight(census, in_flight)


def _check_in_flight(census: Census, most: int) -> None:
    """Loads need no chain to run in turn: a warp stops at the first use of a result."""
    claim = census.claim
    if claim.kind != "throughput" or not claim.threads or census.sample.access not in ("load", "update"):
        return
    if most * max(1, claim.threads // (WARP * SCHEDULERS)) < ENOUGH_IN_FLIGHT:
        detail = (
            f"a warp has at most {most} in flight, and {claim.threads:,} threads are too few to hide that"
        )
        raise Flaw("too-serial", detail, "issue more loads before using any, or use more threads", False)
