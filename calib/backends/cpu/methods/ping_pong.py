"""The time for a cache line to pass from one core to another."""

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.render import render_benchmark
from calib.core.benchmark import RunPlan
from calib.core.claim import Claim, Feeds
from calib.core.method import Experiment, Finding, Method, Request, Unsupported
from calib.core.signature import MethodSignature

VIRTUAL = ", which are virtual, on the cores that their host gave them for this build"


def _plan(request: Request) -> Experiment:
    asm, machine = Assembler(request.machine), request.machine
    if not machine.peers:
        raise Unsupported("there is only one core to run on")
    groups = {
        "load": asm.loads("integer", 1),
        "comparison": asm.group("compare", 1),
        "wait": asm.group("branch_unless_zero", 1),
        "step": asm.group("step", 2),
        "store": asm.stores("integer", 1),
    }
    relations = (Feeds("load", "comparison"), Feeds("comparison", "wait"), Feeds("step", "store"))
    claim = Claim(
        "take_turns", "one wait for the other core's store, and one store in reply", groups, relations
    )
    other = min(machine.peers, key=lambda peer: abs(peer - machine.core))
    pair = f"between CPUs {machine.core} and {other}"
    return Experiment(
        pair,
        render_benchmark("ping_pong", "ping_pong", asm, [claim]),
        RunPlan(team=(other,), span_ns=50_000),
        lambda timings: Finding(timings[0,].ns / 2),
        spread_limit=0.15,
        between=pair + VIRTUAL * ("hypervisor" in machine.features),
    )


def methods() -> tuple[Method, ...]:
    return (Method(MethodSignature("ping_pong", "cpu", "ns"), _plan),)
