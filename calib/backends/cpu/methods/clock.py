"""The core's clock, read from the harness's add chain while a given load runs."""

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.methods.instruction import latency_benchmark, throughput_benchmark
from calib.core.benchmark import RunPlan
from calib.core.method import Experiment, Finding, Method, Request
from calib.core.signature import Argument, MethodSignature
from calib.isas.tables import operations

IDLE_MS = 20
BUSY_MS = 50


def _plan(request: Request) -> Experiment:
    asm, load = Assembler(request.machine), request.word("load", "scalar")
    if load != "scalar":
        request.refuse_in_simulator("its clock is fixed")
    if load == "vector":
        benchmark, _ = throughput_benchmark(asm, asm.widest("fma", "double", asm.table.vector_banks), 0)
    else:
        benchmark, _ = latency_benchmark(asm, operations()["add_i64"], 0)
    busy_ms = BUSY_MS * (1 + request.variant)
    if load == "burst":
        variant, run = f"just after {IDLE_MS} ms of sleep", RunPlan(idle_ms=IDLE_MS)
    else:
        variant, run = f"after {busy_ms} ms of {load} code", RunPlan(busy_ms=busy_ms)
    return Experiment(
        variant, benchmark, run, lambda timings: Finding(timings[0,].clock_mhz), spread_limit=0.10
    )


def methods() -> tuple[Method, ...]:
    load = Argument("load", "word", choices=("scalar", "burst", "vector"), required=False)
    return (Method(MethodSignature("clock", "cpu", "MHz", (load,)), _plan),)
