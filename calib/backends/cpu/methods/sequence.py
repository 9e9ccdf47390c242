"""The cost of a short sequence from isa/sequences.yaml, repeated."""

import re
from collections import Counter
from dataclasses import replace

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.render import render_benchmark
from calib.core.benchmark import RunPlan
from calib.core.claim import Claim, Group, Recurs, Repeats
from calib.core.listing import Access
from calib.core.method import WARM_UP_MS, Experiment, Finding, Method, Request, Timings, Unsupported
from calib.core.signature import Argument, MethodSignature
from calib.isas.tables import sequences

# One length for every try: the cost depends on it by a few percent, which no interval would show.
REPEATS = 48
WORDS = 64
WORDS_AT, OTHERS_AT = 64, 64 + 8 * WORDS


def _group(line: str) -> Group:
    opcode, _, operands = line.partition(" ")
    stores = opcode.startswith("st") or operands.startswith(("{word}", "{other}"))
    access: Access = ("store" if stores else "load") if re.search("{word}|{other}", line) else "none"
    return Group(opcode, 0, access, steps=bool(re.fullmatch(r"add .*, #?\d+", line)))


def _plan(request: Request) -> Experiment:
    asm, name, repeats = Assembler(request.machine), request.word("of"), REPEATS
    sequence = sequences()[name]
    lines = sequence.lines.get(request.machine.arch)
    if lines is None:
        raise Unsupported(f"{request.machine.arch} code has no use for {name}")
    registers = dict(zip("abcdk", asm.table.integer_registers, strict=False))
    holes = {**registers, "a32": asm.low_half(registers["a"]), "x": 0, "y": 1, "f": 2, "end": "9f"}

    def written(line: str, repeat: int) -> str:
        word, other = (asm["memory"]("%[state]", at + 8 * repeat) for at in (WORDS_AT, OTHERS_AT))
        return line.format(**holes, word=word, other=other)

    in_memory = any(_group(line).access != "none" for line in lines)
    body = [written(line, repeat) for repeat in range(repeats if in_memory else 1) for line in lines]
    groups = {
        f"{group.opcode} {number}": replace(group, count=count * repeats)
        for number, (group, count) in enumerate(Counter(map(_group, lines)).items())
    }
    opcodes = tuple(line.split()[0] for line in lines)
    longest = max(sequence.chain * repeats, sequence.chain_a_trip)
    summary = f"{repeats} times `{'; '.join(opcodes)}`, of which the longest chain holds {longest}"
    claim = Claim("sequence", summary, groups, (Repeats(opcodes), Recurs(longest)))
    benchmark = render_benchmark(
        "sequence",
        f"sequence_{name}_{repeats}",
        asm,
        [claim],
        sequence=sequence,
        body=body,
        times=1 if in_memory else repeats,
        repeats=repeats,
        words=WORDS,
    )

    def conclude(timings: Timings) -> Finding:
        return Finding(timings[0,].cycles / repeats)

    run = RunPlan(busy_ms=WARM_UP_MS)
    return Experiment(f"{repeats} repeats a trip", benchmark, run, conclude, spread_limit=0.05)


def methods() -> tuple[Method, ...]:
    which = Argument("of", "word", choices=tuple(sequences()))
    return (Method(MethodSignature("sequence", "cpu", "cycles", (which,)), _plan),)
