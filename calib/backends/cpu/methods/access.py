"""Independent accesses in a pattern, a sparse matrix product, and how many misses a core overlaps."""

from dataclasses import replace
from functools import partial

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.methods.chase import FOOTPRINT, LOADS, SHORTEST_MISS, chase_claim, misses_every_cache
from calib.backends.cpu.render import render_benchmark
from calib.core.benchmark import Benchmark, Point, RunPlan, ShortRun
from calib.core.claim import Apart, Claim, Feeds, Sweeps
from calib.core.method import Experiment, Finding, Inconclusive, Method, Request, Timings
from calib.core.signature import Argument, MethodSignature
from calib.core.sweep import KIB, MIB
from calib.isas.tables import operations

LINE = 64
FEWEST_INDICES = 1 << 20
PER_TRIP = 16
SHORT = ShortRun(span_cycles=0, trips=16, warm_trips=16)
SIMULATED_INDICES = 4096  # more than a short run uses, so each line is touched once
ROWS, PER_ROW = 1 << 16, 8
RANDOM, STRIDED, HOTSPOT, CHASE = range(4)


def _gather(request: Request) -> Benchmark:
    if not misses_every_cache(request):
        request.refuse_in_simulator("it would take too long to bring the caches to their steady state")
    indices = SIMULATED_INDICES if request.machine.simulator else FEWEST_INDICES
    asm = Assembler(request.machine)
    groups = {
        "data load": asm.group("load_element", PER_TRIP, "load", 8),
        "index load": asm.group("load_int", PER_TRIP, "load", 4),
        "add": asm.group("add", PER_TRIP),
    }
    relations = (
        Feeds("index load", "data load", through_address=True),
        Feeds("data load", "add"),
        Apart("data load", "data load"),
        Sweeps("index load", 1, 4 * PER_TRIP),
    )
    summary = f"{PER_TRIP} independent loads through the next indices, their sum, and the pointer step"
    claims = [Claim("gather", summary, groups | asm.advancing(1), relations), chase_claim(asm)]
    return render_benchmark("gather", "gather", asm, claims, indices=indices, per_trip=PER_TRIP, loads=LOADS)


def _run(footprint: int, *points: Point) -> RunPlan:
    indices = max(FEWEST_INDICES, footprint // LINE + PER_TRIP)
    return RunPlan(points, 4 * indices + footprint, visits=6, span_ns=60_000, short=SHORT)


def _plan_pattern(pattern: int, variant: str, extra: str, request: Request) -> Experiment:
    footprint = request.number("footprint")
    if 4 * request.number(extra) > footprint:
        raise Inconclusive(f"`{extra}` is more than a quarter of the footprint", "correct the arguments")
    if pattern == HOTSPOT:
        request.refuse_in_simulator("it would take too long to warm the hot part")
    point = (pattern, footprint, request.number(extra))
    return Experiment(
        variant,
        _gather(request),
        _run(footprint, point),
        lambda timings: Finding(timings[point].cycles / PER_TRIP),
        spread_limit=0.15,
    )


def _plan_overlap(request: Request) -> Experiment:
    """Little's law: the misses in flight are one miss's latency over the time between misses."""
    footprint = request.number("footprint")
    together, alone = (RANDOM, footprint), (CHASE, footprint)

    def conclude(timings: Timings) -> Finding:
        latency = timings[alone].cycles / LOADS
        if latency < SHORTEST_MISS:
            raise Inconclusive(
                f"loads take {latency:.0f} cycles, so few of them miss", "use a larger footprint"
            )
        return Finding(latency / (timings[together].cycles / PER_TRIP))

    run = _run(footprint, together, alone)
    return Experiment("independent loads against a chase", _gather(request), run, conclude, spread_limit=0.15)


def _plan_sparse(request: Request) -> Experiment:
    request.refuse_in_simulator("it would take too long to build the matrix")
    asm, footprint = Assembler(request.machine), request.number("footprint")
    multiply, add = operations()["mul_fp64"], operations()["add_fp64"]
    groups = {
        "multiply": asm.operating(multiply, PER_ROW),
        "add": asm.operating(add, PER_ROW - 1),
        "column load": asm.group("load_int", PER_ROW, "load", 4),
        "value load": asm.loads("fp64", PER_ROW),
        "element load": asm.group("load_fp64_element", PER_ROW, "load", 8),
        "store": asm.stores("fp64", 1),
    }
    relations = (
        Sweeps("column load", 1, 4 * PER_ROW),
        Sweeps("value load", 1, 8 * PER_ROW),
        Feeds("column load", "element load", through_address=True),
        Feeds("element load", "multiply"),
        Feeds("value load", "multiply"),
        Feeds("multiply", "add"),
        Feeds("add", "store"),
        Apart("element load", "element load"),
        Sweeps("store", 1, 8),
    )
    summary = f"one row of {PER_ROW} nonzeros, with its pointer steps"
    claim = Claim("row_product", summary, groups | asm.advancing(3), relations)
    holes = {"rows": ROWS, "per_row": PER_ROW, "multiply": multiply, "add": add}
    return Experiment(
        f"{PER_ROW} nonzeros a row",
        render_benchmark("sparse", "sparse", asm, [claim], **holes),
        RunPlan(((footprint,),), footprint + ROWS * (12 * PER_ROW + 8), visits=6, span_ns=60_000),
        lambda timings: Finding(timings[footprint,].cycles / PER_ROW),
        spread_limit=0.15,
    )


def methods() -> tuple[Method, ...]:
    stride = Argument("stride", "quantity", "B", minimum=LINE, maximum=MIB, whole=True)
    hot = Argument("hot", "quantity", "B", minimum=KIB, maximum=64 * MIB)
    footprint = replace(FOOTPRINT, stand_in=256 * MIB)  # room for any stride and any hot part

    def pattern(name: str, number: int, variant: str, *extra: Argument) -> Method:
        plan = partial(_plan_pattern, number, variant, extra[0].name if extra else "")
        return Method(MethodSignature(name, "cpu", "cycles", (footprint, *extra)), plan)

    return (
        pattern("random_access", RANDOM, "every line in random order"),
        pattern("strided_access", STRIDED, "a fixed stride", stride),
        pattern("hotspot_access", HOTSPOT, "nine in ten to the hot part", hot),
        Method(MethodSignature("sparse_matrix", "cpu", "cycles", (FOOTPRINT,)), _plan_sparse),
        Method(MethodSignature("misses_in_flight", "cpu", "", (FOOTPRINT,)), _plan_overlap),
    )
