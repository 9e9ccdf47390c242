"""Fills the C templates: one benchmark, or the harness that every benchmark links with."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calib.backends.cpu.assembler import Assembler
from calib.core.benchmark import Benchmark
from calib.core.claim import Chained, Claim, Group
from calib.core.samples import FORMAT
from calib.core.templates import templates_in
from calib.isas.tables import c_header

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).with_name("templates")
HARNESS_SOURCE = "harness/harness.c"
SHARED_WITH_SIMULATORS = ("harness.h", "options.h", "order.h", "rulers.h")
LIBRARIES = ("-pthread", "-lm")
CHAIN_ADDS = 100
PROBE_NOPS = 239  # with the loop's fused count and branch, a multiple of every common width

# Sizes are run-time arguments, so a grid of them asks for one source many times. Holes are plain data.
MOST_REMEMBERED = 512
_LATEST: dict[str, str] = {}


def compiler_flags(asm: Assembler, bank: str = "integer") -> tuple[str, ...]:
    plain = ("-static", *asm.table.baseline_flags) if asm.machine.simulator else ()
    return ("-O2", "-fno-stack-protector", *plain, *asm.table.flags, *asm.table.banks[bank].flags)


def render_benchmark(
    template: str, name: str, asm: Assembler, claims: Sequence[Claim], **holes: Any
) -> Benchmark:
    bank = holes.setdefault("bank", "integer")
    flags = compiler_flags(asm, bank)
    key = repr((template, name, asm.machine, claims, holes))
    if key not in _LATEST:
        if len(_LATEST) == MOST_REMEMBERED:
            _LATEST.clear()
        _LATEST[key] = _fill(f"{template}.c.j2", asm, name=name, claims=claims, flags=flags, **holes)
    return Benchmark(name, _LATEST[key], flags, tuple(claims))


def render_harness(asm: Assembler) -> dict[str, str]:
    """Each file by its path beside the benchmarks."""
    holes = {"chain_adds": CHAIN_ADDS, "probe_nops": PROBE_NOPS, "raw_format": FORMAT}
    paths = sorted((TEMPLATES / "harness").glob("*.[ch]"))
    files = {}
    if asm.machine.simulator:
        shared = [path for path in paths if path.name in SHARED_WITH_SIMULATORS]
        paths = shared + sorted((TEMPLATES / "simulated").glob("*.[ch]"))
        files["harness/isa.h"] = c_header(asm.machine.arch, "gem5.h")
    for path in paths:
        template = f"{path.parent.name}/{path.name}"
        files[f"harness/{path.name}"] = _fill(template, asm, flags=compiler_flags(asm), **holes)
    return files


def harness_claims(asm: Assembler) -> tuple[Claim, ...]:
    adds = {"add": asm.group("add", CHAIN_ADDS)}
    return (
        Claim("add_chain", f"{CHAIN_ADDS} dependent register adds", adds, (Chained(("add",)),)),
        Claim("neighbour_probe", f"{PROBE_NOPS} no-ops", {"no-op": Group("nop", PROBE_NOPS)}),
    )


def _fill(template: str, asm: Assembler, **holes: Any) -> str:
    registers = asm.registers("integer")
    return environment().get_template(template).render(asm=asm, r=registers, libraries=LIBRARIES, **holes)


@cache
def environment() -> "Environment":
    return templates_in(TEMPLATES)
