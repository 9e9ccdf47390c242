"""How many instructions a cycle the core sustains: of any kind, and of loads or stores alone."""

from collections import Counter
from dataclasses import dataclass

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.render import render_benchmark
from calib.core.benchmark import RunPlan
from calib.core.claim import Apart, Chained, Claim, Group, Relation
from calib.core.method import WARM_UP_MS, Experiment, Finding, Inconclusive, Method, Request, Timings
from calib.core.signature import Argument, MethodSignature

# a: integer add, v: the table's filler, l: load, s: store. Each add and filler has its own register.
PATTERNS = {
    "any": ("aal" * 4, "aav" * 4, "aavl" * 4, "aavaal" * 2, "av" * 8, "aaal" * 3 + "v" * 2),
    "load": ("l" * 16,),
    "store": ("s" * 16,),
}
LENGTHS = (480, 480, 240)  # Zen 5 reaches its width only in the longer loop
FIRST_WORD = 128
WHOLE_WITHIN = 0.03


@dataclass(frozen=True)
class Mix:
    function: str
    lines: tuple[str, ...]
    repeats: int
    adders: tuple[str, ...]
    loads: int
    stores: int


def _mix(asm: Assembler, number: int, pattern: str, length: int) -> tuple[Mix, Claim]:
    one, loaded, *adders = asm.table.integer_registers
    filler, seen, lines = asm.table.filler, Counter[str](), []
    for letter in pattern:
        nth = seen[letter]
        seen[letter] += 1
        if letter == "a":
            lines.append(asm["add"](adders[nth], one))
        elif letter == "v":
            lines.append(filler.asm.format(nth, 15))
        elif letter == "l":
            lines.append(asm.load("integer", loaded, "%[state]", FIRST_WORD + 8 * nth))
        else:
            lines.append(asm.store("integer", one, "%[state]", FIRST_WORD + 8 * nth))
    repeats = length // len(pattern)
    kinds: dict[str, tuple[str, Group, Relation]] = {
        "a": ("add", asm.group("add", repeats * seen["a"]), Chained(("add",), seen["a"])),
        "v": (filler.name, asm.fillers(repeats * seen["v"]), Chained((filler.name,), seen["v"])),
        "l": ("load", asm.loads("integer", repeats * seen["l"]), Apart("load", "load")),
        "s": ("store", asm.stores("integer", repeats * seen["s"]), Apart("store", "store")),
    }
    present = [kinds[letter] for letter in kinds if seen[letter]]
    summary = (
        " and ".join(f"{group.count} {name}s" for name, group, _ in present) + " that can run side by side"
    )
    mix = Mix(f"mix_{number}", tuple(lines), repeats, tuple(adders[: seen["a"]]), seen["l"], seen["s"])
    groups = {name: group for name, group, _ in present}
    return mix, Claim(mix.function, summary, groups, tuple(relation for _, _, relation in present))


def _plan(request: Request) -> Experiment:
    asm, kind, length = Assembler(request.machine), request.word("of", "any"), LENGTHS[request.variant]
    mixes, claims = zip(*(_mix(asm, i, text, length) for i, text in enumerate(PATTERNS[kind])), strict=True)
    one, loaded = asm.table.integer_registers[:2]
    benchmark = render_benchmark(
        "mixes", f"issue_{kind}_{length}", asm, claims, mixes=mixes, one=one, loaded=loaded
    )

    def conclude(timings: Timings) -> Finding:
        best = max(len(mix.lines) * mix.repeats / timings[i,].cycles for i, mix in enumerate(mixes))
        if kind == "any" and not request.machine.simulator and abs(best - round(best)) > WHOLE_WITHIN * best:
            raise Inconclusive(
                f"the best mix ran {best:.2f} instructions a cycle, which is no core's width",
                "`assume issue_width` from the vendor's guide",
            )
        return Finding(best, instructions_per_cycle=best)

    run = RunPlan(tuple((i,) for i in range(len(mixes))), busy_ms=WARM_UP_MS)
    return Experiment(f"{length} instructions a trip", benchmark, run, conclude, spread_limit=0.03, peak=True)


def methods() -> tuple[Method, ...]:
    kind = Argument("of", "word", choices=tuple(PATTERNS), required=False)
    return (Method(MethodSignature("issue", "cpu", "op/cycle", (kind,)), _plan),)
