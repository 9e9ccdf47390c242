"""Reads what `nvdisasm -c -hex` prints as listings."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from calib.core.listing import Access, Flow, Instruction, Listing
from calib.isas.sass.operands import MEMORY_ROLES, count_results, operand_spans, registers_by_operand
from calib.isas.sass.table import role_of

SIZE = 16
SECTION = re.compile(r"^\s*\.section\s+\.text\.([^,\s]+)", re.MULTILINE)
LINE = re.compile(
    r"^(?:(\S+):|[ \t]*/\*[0-9a-f]+\*/[ \t]+([^;\n]*);[^\n]*(?:\n[ \t]*/\* 0x([0-9a-f]{16}) \*/)?)",
    re.MULTILINE,
)
NOTE = re.compile(r"\(\*.*?\*\)|\.reuse")
LABEL = re.compile(r"`\((.*)\)")
FLOWS: Mapping[str, Flow] = {
    "BRA": "jump",
    "CALL": "call",
    "EXIT": "return",
    "BPT": "return",
    "KILL": "return",
}
NO_SCOREBOARD = 7


def read_sass(text: str) -> Mapping[str, Listing]:
    """Every function, by name. The helpers that a kernel calls are part of its listing."""
    target = re.search(r"\bsm_(\d+)|EF_CUDA_SM(\d+)", text, re.IGNORECASE)
    first = _first_parameter(int(target[1] or target[2]) if target else 0)
    _, *sections = SECTION.split(text)
    return {
        name: Listing(name, first, _instructions(body))
        for name, body in zip(sections[::2], sections[1::2], strict=True)
    }


def sass_text(listing: Listing) -> str:
    """Each line starts with its offset, and a branch names the offset that it goes to."""
    instructions = list(listing.instructions)
    while instructions and instructions[-1].opcode == "NOP":
        instructions.pop()
    lines = [f"{listing.function}:"]
    for at, held in enumerate(instructions):
        text = held.text if held.target is None else LABEL.sub(f"{held.target * SIZE:#x}", held.text)
        notes = [f"sets SB{n}" for n in held.signals] + [f"waits for SB{n}" for n in sorted(held.awaits)]
        lines.append(f"{at * SIZE:#8x}  {text:64}{'  ; ' + ', '.join(notes) if notes else ''}".rstrip())
    return "\n".join(lines) + "\n"


def launch_constant(listing: Listing, vector: str, axis: int) -> str:
    """Where the constant bank holds one axis of blockDim or gridDim."""
    block, grid = (0x360, 0x370) if listing.trips_in == _first_parameter(100) else (0, 0xC)
    return f"c[0x0][{(grid if vector == 'gridDim' else block) + 4 * axis:#x}]"


def _first_parameter(generation: int) -> str:
    return f"c[0x0][{0x380 if generation >= 100 else 0x210 if generation >= 90 else 0x160:#x}]"


def _instructions(body: str) -> tuple[Instruction, ...]:
    labels: dict[str, int] = {}
    found: list[Instruction] = []
    for label, text, upper_word in LINE.findall(body):
        if label:
            labels[label] = len(found)
        else:
            found.append(_decode(text, int(upper_word, 16) >> 46 & 0xFFF if upper_word else NO_SCOREBOARD))
    return tuple(_linked(i, labels, len(found)) if i.flow in ("jump", "branch", "call") else i for i in found)


def _linked(branch: Instruction, labels: Mapping[str, int], length: int) -> Instruction:
    label = LABEL.search(branch.text)
    target = labels.get(label[1], length) if label else length
    if label and label[1].startswith(".L") and branch.flow == "call":  # how sm_8x leaves a long loop
        branch = replace(branch, flow="branch" if branch.guard else "jump")
    if target < length:
        return replace(branch, target=target)
    return branch if branch.flow == "call" else replace(branch, flow="unknown")


@lru_cache(maxsize=1 << 16)
def _decode(printed: str, control: int) -> Instruction:
    """`control` is bits 46 to 57 of the upper word: the scoreboard for the result, one for the operands, and
    a mask of those to wait for."""
    words = NOTE.sub("", printed).split()
    text = " ".join(words)
    guard = words.pop(0)[1:] if words and words[0].startswith("@") else ""
    opcode = words[0] if words else ""
    operands = [operand.strip() for operand in " ".join(words[1:]).split(",") if operand]
    count = count_results(opcode, operands)
    named = registers_by_operand(opcode, operands)
    reads = {register for registers in named[count:] for register in registers}
    writes = {register for registers in named[:count] for register in registers}
    role = _role(opcode, guard, operands[count:])
    if role == "padding":
        reads, writes = set(), set()
    elif guard.lstrip("!") not in ("", "PT", "UPT"):
        reads.add(guard.lstrip("!"))
    return Instruction(
        opcode,
        text,
        SIZE,
        frozenset(reads),
        frozenset(writes),
        width=4 * operand_spans(opcode)[0],
        access=_access(opcode) if role in MEMORY_ROLES else "none",
        flow="next" if role == "padding" else _flow(opcode, guard, operands),
        guard="" if guard in ("PT", "UPT") else guard,
        results=tuple(operands[:count]),
        sources=tuple(operands[count:]),
        role=role,
        signals=frozenset({control & 7} - {NO_SCOREBOARD}),
        awaits=frozenset(n for n in range(6) if control >> 6 + n & 1),
    )


def _role(opcode: str, guard: str, sources: list[str]) -> str:
    if guard in ("!PT", "!UPT"):
        return "padding"
    if "SR_CLOCKLO" in sources:
        return "clock"
    # ptxas spells a move as 0 * 0 + x, to run it in a pipe that is idle.
    if opcode.startswith(("HFMA2", "IMAD.U32")) and [s.lstrip("-") for s in sources[:2]] == ["RZ", "RZ"]:
        return "move"
    if opcode.startswith(("LDC", "ULDC")) and re.fullmatch(r"c\[0x0\]\[0x\w+\]", "".join(sources)):
        return "move"  # of a parameter, which other instructions take as an operand
    return role_of(opcode).name


def _access(opcode: str) -> Access:
    if opcode.startswith(("ATOM", "RED")):
        return "update"
    return "store" if opcode.startswith(("ST", "SUST")) else "load"


def _flow(opcode: str, guard: str, operands: list[str]) -> Flow:
    if role_of(opcode).name != "branch":
        return "next"
    flow = FLOWS.get(opcode.partition(".")[0], "unknown")
    return "branch" if flow == "jump" and (guard or len(operands) > 1) else flow
