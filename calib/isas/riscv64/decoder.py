"""Reads RISC-V machine code, by the table's roles.

What is one instruction elsewhere may be an idiom of several here. Such an idiom becomes one record, which is
named by all its opcodes, so that it can never pass for the plain instruction that ends it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from calib.core.listing import Address, Instruction
from calib.isas.decode import (
    Memory,
    Operand,
    Register,
    Unreadable,
    by_roles,
    number,
    split_operands,
    with_role,
)
from calib.isas.riscv64.spelling import INTEGERS, spell
from calib.isas.tables import Role, architecture

ARCH = "riscv64"
ROUNDING = ("rne", "rtz", "rdn", "rup", "rmm", "dyn")
WHOLE_REGISTER_ACCESSES = ("vl1re64.v", "vs1r.v")
# The forms of isa/riscv64.yaml that take several lines, by their first opcode: the lines, and the text.
_VECTOR_ACCESS = r"; v\S+ v\d+, \(t5\)"
IDIOMS = {
    "slli": (3, r"slli t5, (?P<index>\w+), 3; add t5, t5, (?!t5)(?P<base>\w+); f?ld \w+, 0\(t5\)"),
    "addi": (2, r"addi t5, (?P<base>\w+), (?P<offset>\w+)" + _VECTOR_ACCESS),
    "mv": (2, r"mv t5, (?P<base>\w+)" + _VECTOR_ACCESS),
    "srai": (4, r"srai t6, t6, 0x3f; xor (\w+), \1, (?!\1|t6)(\w+); and \1, \1, t6; xor \1, \1, \2"),
    "beqz": (2, r"beqz \w+, \w+; j \w+"),
}


def instructions(code: bytes, scalable_bytes: int, claimed: Collection[str]) -> Iterator[Instruction]:
    plain = list(_each(code, scalable_bytes, claimed))
    index = offset = 0
    while index < len(plain):
        instruction = plain[index]
        lines, pattern = IDIOMS.get(instruction.opcode, (0, ""))
        parts = plain[index : index + lines]
        found = re.fullmatch(pattern, "; ".join(part.text for part in parts)) if lines else None
        idiom = _idiom(parts, found, offset) if found else None
        yield idiom or instruction
        index += lines if idiom else 1
        offset += (idiom or instruction).size


def _each(code: bytes, scalable_bytes: int, claimed: Collection[str]) -> Iterator[Instruction]:
    """The code before a timed loop is proved straight, so the latest `vsetvli` is the one in force."""
    at = lane_bits = 0
    while at < len(code):
        size = 4 if code[at] & 3 == 3 else 2
        if at + size > len(code):
            return
        instruction = _decode(code[at : at + size], scalable_bytes, lane_bits, False)
        if instruction.flow == "unknown" and instruction.opcode in claimed:
            instruction = _decode(code[at : at + size], scalable_bytes, lane_bits, True)
        if instruction.opcode == "vsetvli":
            whole = re.match(r"vsetvli (?!zero)\w+, zero, e(\d+), m1, ta", instruction.text)
            lane_bits = int(whole[1]) if whole else 0
        if instruction.target is not None:
            target = at + instruction.target
            instruction = replace(
                instruction, target=target, text=re.sub(r"\S+$", hex(target), instruction.text)
            )
        yield instruction
        at += size


@lru_cache(maxsize=8192)
def _decode(code: bytes, scalable_bytes: int, lane_bits: int, unlisted: bool) -> Instruction:
    """`lane_bits` is 0 unless vectors are known to be one whole register. They then have no width."""
    opcode, text = spell(code)
    is_whole = lane_bits == 64 if "64" in opcode else lane_bits > 0
    width = scalable_bytes if is_whole or opcode in WHOLE_REGISTER_ACCESSES else 0
    listed = by_roles(ARCH, opcode, text, len(code), partial(_operands, vector_bytes=width))
    if not unlisted or "(" in text or architecture(ARCH).forbids(opcode):
        return listed
    # Whatever else works on registers alone writes its first operand, and reads the rest.
    try:
        return with_role(Role(opcode, ("w", "r")), listed, _operands(split_operands(text), width))
    except Unreadable:
        return listed


def _operands(parts: list[str], vector_bytes: int) -> list[Operand]:
    operands: list[Operand] = []
    for part in parts:
        if part in INTEGERS or re.fullmatch(r"[fv]\d+", part):
            operands.append(Register(part, vector_bytes if part[0] == "v" else 8, constant=part == "zero"))
        elif memory := re.fullmatch(r"(.*)\((\w+)\)", part):
            operands.append(Memory(Address(memory[2], "", number(memory[1] or "0"))))
        elif part in ("e8", "e16", "e32", "e64"):  # a vector type, which ends the operands
            break
        elif part not in ROUNDING:
            operands.append(number(part))
    return operands


def _idiom(parts: Sequence[Instruction], found: re.Match[str], offset: int) -> Instruction | None:
    first, last, named = parts[0], parts[-1], found.groupdict()
    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()
    for part in parts:
        reads, writes = reads | part.reads - writes, writes | part.writes
    opcode = "+".join("addi" if part.opcode == "mv" else part.opcode for part in parts)  # an offset of 0
    size = sum(part.size for part in parts)
    idiom = replace(last, opcode=opcode, text=found[0], size=size, reads=reads, writes=writes)
    if first.flow != "next":  # a branch over a jump, which reaches further than a branch does
        return replace(idiom, flow="branch_unless_zero") if first.target == offset + size else None
    if not named:
        return idiom
    return replace(
        idiom, address=Address(named["base"], named.get("index", ""), number(named.get("offset", "0")))
    )
