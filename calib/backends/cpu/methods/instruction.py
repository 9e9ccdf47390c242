"""Latency and throughput of one instruction, and the peak floating-point rate."""

from dataclasses import dataclass, replace

from calib.backends.cpu.assembler import Assembler, Register
from calib.backends.cpu.methods import placement
from calib.backends.cpu.methods.filled import assembler_for, operation_of
from calib.backends.cpu.render import render_benchmark
from calib.core.benchmark import Benchmark, RunPlan
from calib.core.claim import Apart, Chained, Claim, Group, Relation
from calib.core.method import (
    DESCRIPTION,
    WARM_UP_MS,
    Experiment,
    Finding,
    Inconclusive,
    Method,
    Request,
    Timings,
)
from calib.core.signature import Argument, MethodSignature
from calib.isas.tables import Operation, opcode_of, operations

# Odd, so that an instruction that undoes itself still changes the result.
CHAIN_LENGTHS = (61, 251, 509)
STREAM_LENGTHS = (240, 480, 120)
LANE_BYTES = {"double": 8, "uint64_t": 8, "float": 4, "uint32_t": 4, "uint16_t": 2, "uint8_t": 1}
# Above this rate, the set-up beside each instruction may be what fills the core.
MOST_WITH_SET_UP = 1.05
SHORTEST_LATENCY = (0.95, "a dependent instruction takes a cycle, unless the core folds it away")


@dataclass(frozen=True)
class Loop:
    """One chain in each of `registers`. With `restart`, each use starts afresh from that register."""

    function: str
    registers: tuple[Register, ...]
    repeats: int
    restart: Register | None = None

    @property
    def ops(self) -> int:
        return len(self.registers) * self.repeats


def latency_benchmark(asm: Assembler, op: Operation, variant: int) -> tuple[Benchmark, Loop]:
    loop = _one_chain(asm, op, CHAIN_LENGTHS[variant])
    return _render(asm, op, f"latency_{op.name}_{loop.ops}", [loop]), loop


def throughput_benchmark(asm: Assembler, op: Operation, variant: int) -> tuple[Benchmark, Loop]:
    registers, only_on = asm.registers(op.bank), asm.lowering(op).only_on
    if only_on:
        loop = Loop("independent", (only_on,), STREAM_LENGTHS[variant] // 4, restart=registers[1])
    else:
        chains = tuple(register for register in registers if register != _operand(asm, op))
        loop = Loop("many_chains", chains, STREAM_LENGTHS[variant] // len(chains) | 1)
    loops = [loop, _one_chain(asm, op, CHAIN_LENGTHS[0])]
    return _render(asm, op, f"throughput_{op.name}_{loop.ops}", loops), loop


def _operand(asm: Assembler, op: Operation) -> Register:
    return asm.registers(op.bank)[2]


def _one_chain(asm: Assembler, op: Operation, length: int) -> Loop:
    return Loop("one_chain", (asm.lowering(op).only_on or asm.registers(op.bank)[0],), length)


def _render(asm: Assembler, op: Operation, name: str, loops: list[Loop]) -> Benchmark:
    if op.has_body:
        loops = [*loops, replace(_one_chain(asm, op, 1), function="once")]
    claims = [_claim(asm, op, loop) for loop in loops]
    size = asm.bytes(op.bank)
    holes = {"op": op, "loops": loops, "k": _operand(asm, op), "bytes": size}
    template = "filled_instruction" if op.has_body else "instruction"
    return render_benchmark(
        template, name, asm, claims, bank=op.bank, lanes=size // LANE_BYTES[op.type], **holes
    )


def _claim(asm: Assembler, op: Operation, loop: Loop) -> Claim:
    lowering, chains = asm.lowering(op), len(loop.registers)
    groups = {"result": asm.operating(op, loop.ops)}
    beside = [opcode_of(line) for line in lowering.before]
    relation: Relation = Chained(("result",), chains)
    summary = f"{loop.ops} `{lowering.opcode}` in " + (
        "one chain" if chains == 1 else f"{chains} separate chains"
    )
    if loop.restart is not None:
        beside.append(asm.group("move", 0).opcode)
        relation, summary = Apart("result", "result"), f"{loop.ops} independent `{lowering.opcode}`"
    groups |= {f"set-up {opcode}": Group(opcode, loop.ops * beside.count(opcode)) for opcode in beside}
    if beside:
        summary += ", each with its operand set-up"
    return Claim(loop.function, summary, groups, (relation,))


def _operation(request: Request) -> Operation:
    if holes := request.holes:
        return operation_of(holes, request.fill_tag, request.machine.arch)
    return operations()[request.word("op")]


def _plan_latency(request: Request) -> Experiment:
    asm, op = assembler_for(request), _operation(request)
    benchmark, loop = latency_benchmark(asm, op, request.variant)
    return Experiment(
        f"a chain of {loop.ops}",
        benchmark,
        RunPlan(busy_ms=WARM_UP_MS if asm.bytes(op.bank) > 32 else 0),
        lambda timings: Finding(timings[0,].cycles / loop.ops),
        at_least=SHORTEST_LATENCY,
    )


def _plan_rate(request: Request, op: Operation, flops_each: int = 0) -> Experiment:
    """Instructions per cycle, or GFLOP/s when `flops_each` is given."""
    benchmark, loop = throughput_benchmark(assembler_for(request), op, request.variant)
    has_set_up = len(benchmark.claims[0].groups) > 1
    team = placement.team(request)

    def conclude(timings: Timings) -> Finding:
        per_cycle, latency = loop.ops / timings[0,].cycles, timings[1,].cycles / CHAIN_LENGTHS[0]
        if op.has_body and latency < SHORTEST_LATENCY[0]:
            raise Inconclusive(
                f"a chain of them takes {latency:.2f} cycles for each, so the core folds them away",
                "time a form that reaches a unit",
            )
        if loop.restart is None and per_cycle * latency > 0.95 * len(loop.registers):
            raise Inconclusive(
                f"{len(loop.registers)} chains of latency {latency:.1f} limit the rate, and the units do not",
                "there are too few registers to fill this core's units with this instruction",
            )
        if has_set_up and per_cycle > MOST_WITH_SET_UP:
            raise Inconclusive(
                f"at {per_cycle:.1f} a cycle, the set-up beside each instruction may be what limits the rate",
                "time a form that needs no fixed register and no set-up",
            )
        rate = loop.ops * flops_each / timings[0,].ns if flops_each else per_cycle
        return Finding(rate * (1 + len(team)), instructions_per_cycle=per_cycle)

    run = RunPlan(
        ((0,), (1,)),
        team=team,
        span_ns=placement.TEAM_SPAN_NS if team else 10_000,
        busy_ms=WARM_UP_MS,
        shares_core=placement.shares_core(request),
    )
    variant = f"{loop.ops} {op.name} a trip" + (f", on {1 + len(team)} threads" if team else "")
    return Experiment(variant, benchmark, run, conclude, spread_limit=0.08 if flops_each else 0.03, peak=True)


def _plan_flops(request: Request) -> Experiment:
    asm, lane = Assembler(request.machine), {"fp64": "double", "fp32": "float"}[request.word("type")]
    op = asm.widest("fma", lane)
    return _plan_rate(request, op, flops_each=2 * asm.bytes(op.bank) // LANE_BYTES[lane])


def methods() -> tuple[Method, ...]:
    which = (
        Argument("op", "word", choices=tuple(operations()), required=False),
        DESCRIPTION,
    )
    one_of, lane = ("op", "describe"), Argument("type", "word", choices=("fp64", "fp32"))
    return (
        Method(MethodSignature("latency", "cpu", "cycles", which, one_of=one_of), _plan_latency),
        Method(
            MethodSignature("throughput", "cpu", "op/cycle", (*which, placement.CORES), one_of=one_of),
            lambda request: _plan_rate(request, _operation(request)),
        ),
        Method(MethodSignature("flops", "cpu", "GFLOP/s", (lane, placement.CORES)), _plan_flops),
    )
