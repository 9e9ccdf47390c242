"""The instruction cache's size, from loops of no-ops."""

from itertools import pairwise

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.render import render_benchmark
from calib.core.benchmark import RunPlan, ShortRun
from calib.core.claim import Claim, Group, Occupies
from calib.core.method import Experiment, Finding, Inconclusive, Method, Request, Timings
from calib.core.signature import MethodSignature
from calib.core.sweep import KIB, Series, curve, grid

SIZES = grid(8 * KIB, 192 * KIB, 2)
FILL = 7 / 8  # of each size, which leaves the cache room for the harness

# Long no-ops make fetch the limit. Shorter ones keep a micro-op cache from covering more bytes than the
# instruction cache does, but may show only its step, so they are tried only where the system can check them.
NOP_BYTES = (8, 6, 5)


def _plan(request: Request) -> Experiment:
    asm = Assembler(request.machine)
    wanted = NOP_BYTES[request.variant if "l1i_size" in request.machine.facts else 0]
    nop_bytes = wanted if wanted in asm.table.nops else 4
    counts = [int(size * FILL) // nop_bytes for size in SIZES]
    claims = [
        Claim(
            f"no_ops_{count}",
            f"{count * nop_bytes:,} bytes of no-ops and one add",
            {"no-op": Group("nop", count), "add": asm.group("add", 1)},
            (Occupies("no-op", count * nop_bytes),),
        )
        for count in counts
    ]

    def series(timings: Timings) -> Series:
        return [
            (size, count * nop_bytes / timings[count,].cycles)
            for size, count in zip(SIZES, counts, strict=True)
        ]

    def conclude(timings: Timings) -> Finding:
        # An earlier step is a micro-op cache or a loop buffer.
        steps = [size for (size, rate), (_, then) in pairwise(series(timings)) if rate > 1.15 * then]
        if not steps:
            raise Inconclusive("code is fetched as fast from L2 as from L1", "`assume l1i_size`")
        return Finding(steps[-1])

    name = f"code_footprint_{nop_bytes}"
    return Experiment(
        f"no-ops of {nop_bytes} bytes",
        render_benchmark("code_footprint", name, asm, claims, counts=counts, nop_bytes=nop_bytes),
        RunPlan(
            tuple((count,) for count in counts), span_ns=30_000, short=ShortRun(0, warm_trips=1, samples=1)
        ),
        conclude,
        lambda timings: curve("code size", "B", "fetch rate", "B/cycle", series(timings)),
        spread_limit=0,
        reported=("l1i_size", 0),
    )


def methods() -> tuple[Method, ...]:
    return (Method(MethodSignature("code_footprint", "cpu", "B"), _plan),)
