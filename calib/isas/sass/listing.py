"""Reads what `nvdisasm -c -hex` prints as listings, with the registers that each instruction uses."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from calib.core.listing import Access, Flow, Instruction, Listing
from calib.isas.sass.table import results_rule, role_of, spans_of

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
PREDICATE = re.compile(r"!?U?P(\d|T)")
REGISTER = re.compile(r"(?<![\w.])(U?[RP])(\d+)((?:\.\w+)*)")
ALL_PREDICATES = tuple(f"P{n}" for n in range(7))
MEMORY_ROLES = ("spill", "constant", "shared", "global")
ELEMENT_BITS = {"HMMA": 16, "QMMA": 8, "OMMA": 4, "IMMA": 8, "BMMA": 1, "DMMA": 64}
WARP_BITS = 32 * 32  # what one register holds across a warp


def read_sass(text: str) -> Mapping[str, Listing]:
    """Every function, by name. The helpers that a kernel calls are part of its listing."""
    target = re.search(r"\bsm_(\d+)|EF_CUDA_SM(\d+)", text, re.IGNORECASE)
    first = first_parameter(int(target[1] or target[2]) if target else 0)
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


def first_parameter(generation: int) -> str:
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
    count = _count_results(opcode, operands)
    named = _registers_by_operand(opcode, operands)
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
        width=4 * _operand_spans(opcode)[0],
        access=_access(opcode) if role in MEMORY_ROLES else "none",
        flow="next" if role == "padding" else _flow(opcode, guard, operands),
        guard="" if guard in ("PT", "UPT") else guard,
        results=tuple(operands[:count]),
        sources=tuple(operands[count:]),
        role=role,
        signals=frozenset({control & 7} - {NO_SCOREBOARD}),
        awaits=frozenset(n for n in range(6) if control >> 6 + n & 1),
        disguised=role in ("padding", "move") and role != role_of(opcode).name,
        taken=_taken(opcode, guard),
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


def _taken(opcode: str, guard: str) -> bool | None:
    """ptxas keeps a second copy of collective instructions, for warps that have diverged."""
    if opcode.startswith("BRA.DIV"):
        return False
    return True if opcode.startswith("BRA.CONV") and guard in ("", "PT", "UPT") else None


def _access(opcode: str) -> Access:
    if opcode.startswith(("ATOM", "RED")):
        return "update"
    return "store" if opcode.startswith(("ST", "SUST")) else "load"


def _flow(opcode: str, guard: str, operands: list[str]) -> Flow:
    if role_of(opcode).name != "branch":
        return "next"
    flow = FLOWS.get(opcode.partition(".")[0], "unknown")
    return "branch" if flow == "jump" and (guard or len(operands) > 1) else flow


def _count_results(opcode: str, operands: Sequence[str]) -> int:
    rule = results_rule(opcode)
    if rule == "none" or not operands or "[" in operands[0]:
        return 0
    if rule:
        flags = _leading_predicates(operands)
        return {"two": 2, "all_but_last": len(operands) - 1, "flagged": flags + 1}[rule]
    return 1 if PREDICATE.fullmatch(operands[0]) else 1 + _leading_predicates(operands[1:])


def _leading_predicates(operands: Sequence[str]) -> int:
    return next((n for n, operand in enumerate(operands) if not PREDICATE.fullmatch(operand)), len(operands))


def _registers_by_operand(opcode: str, operands: Sequence[str]) -> list[tuple[str, ...]]:
    spans, position, found = _operand_spans(opcode), 0, []
    for operand in operands:
        found.append(_registers(operand, 1 if "[" in operand else spans[min(position, len(spans) - 1)]))
        position += not PREDICATE.fullmatch(operand)
    return found


@cache
def _registers(operand: str, span: int) -> tuple[str, ...]:
    if operand == "PR":
        return ALL_PREDICATES
    names: list[str] = []
    for bank, number, suffix in REGISTER.findall(operand):
        count = 2 if ".64" in suffix or "x2" in suffix else span
        if f"gdesc[{bank}{number}]" in operand:
            count = 2
        names += (f"{bank}{int(number) + n}" for n in range(1 if bank.endswith("P") else count))
    return tuple(names)


@cache
def _operand_spans(opcode: str) -> tuple[int, ...]:
    base, *modifiers = opcode.split(".")
    role = role_of(opcode).name
    if role in ("matrix", "tensor"):
        return _matrix_spans(base, modifiers)
    if base in ("LDSM", "STSM"):
        return (int(modifiers[-1]) if modifiers[-1:] in (["2"], ["4"]) else 1,)
    if base in ("LDTM", "STTM"):
        repeats = next((int(m[1:]) for m in modifiers if re.fullmatch(r"x\d+", m)), 1)
        return (repeats * (4 if "256bit" in opcode else 2 if "128bit" in opcode else 1),)
    if role in MEMORY_ROLES or base == "SYNCS":
        bits = next((m[-3:] for m in modifiers if re.fullmatch(r"[SUF]?64|128|256", m)), "")
        return (4 if bits in ("128", "256") else 2 if bits else 1,)
    return spans_of(opcode) or (1,)


def _matrix_spans(base: str, modifiers: Sequence[str]) -> tuple[int, ...]:
    """Those of D, A, B and C, from the shape and the types."""
    shapes = (re.fullmatch(r"(\d+)x(\d+)x(\d+)|(16|8)(8)(\d+)", modifier) for modifier in modifiers)
    shape = next(filter(None, shapes), None)
    if shape is None:
        return (1,)
    m, n, k = (int(figure) for figure in shape.groups() if figure)
    total_bits = 64 if base == "DMMA" else 16 if "F16" in modifiers and "F32" not in modifiers else 32
    if base.endswith("GMMA"):  # four warps share the tile, and A is four registers or a descriptor
        return (m * n * total_bits // (4 * WARP_BITS), 4, m * n * total_bits // (4 * WARP_BITS))
    bits = 32 if "TF32" in modifiers else 4 if {"S4", "U4"} & {*modifiers} else ELEMENT_BITS.get(base, 16)
    a_bits = m * k * bits // (2 if "SP" in modifiers else 1)
    sizes = (m * n * total_bits, a_bits, n * k * bits, m * n * total_bits, 0)
    return tuple(max(1, size // WARP_BITS) for size in sizes)
