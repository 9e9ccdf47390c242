"""Reads AArch64 machine code, by Capstone and the table's roles."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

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
from calib.isas.tables import Role, architecture

ARCH = "aarch64"
SIZES = {"b": 1, "h": 2, "s": 4, "d": 8, "q": 16}
CONDITION = re.compile(r"eq|ne|hs|lo|mi|pl|v[sc]|hi|ls|[gl][et]")
# Shifts, extensions, element numbers and the braces of a list of one: none changes which registers are used.
DECORATION = re.compile(r", ([ar][so]r|ls[lr]|msl|[su]xt[bhwx])( #\w+)?$|\[\d+\]|[{}]")


def instructions(code: bytes, scalable_bytes: int, claimed: Collection[str]) -> Iterator[Instruction]:
    import capstone

    engine = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    for _, _, opcode, operands in engine.disasm_lite(code, 0):
        yield _decode(opcode, operands, scalable_bytes, opcode in claimed)


@lru_cache(maxsize=8192)
def _decode(opcode: str, operands: str, scalable_bytes: int, is_claimed: bool) -> Instruction:
    listed = by_roles(ARCH, opcode, operands, 4, lambda parts: _operands(parts, scalable_bytes))
    return _unlisted(listed, operands, scalable_bytes) if is_claimed and listed.flow == "unknown" else listed


def _unlisted(unknown: Instruction, operand_text: str, scalable_bytes: int) -> Instruction:
    opcode, table = unknown.opcode, architecture(ARCH)
    whole = re.sub(r"(v\d+)\.([bhsd])\b", r"\1.1\2", DECORATION.sub("", operand_text))
    try:
        operands = _operands(split_operands(whole), scalable_bytes)
    except Unreadable:
        return unknown
    role = next((each for each in table.unlisted_roles if re.fullmatch(each.opcodes, opcode)), None)
    moves_data = opcode.startswith(("ld", "st", "prf"))
    has_address = any(isinstance(operand, Memory) for operand in operands)
    if table.forbids(opcode) or moves_data != has_address or (moves_data and not role):
        return unknown
    if role and opcode.startswith("st"):  # a predicate may stand between the register and the address
        role = Role(opcode, ("r",) * (len(operands) - 1) + ("w",))
    return with_role(role or Role(opcode, ("w", "r")), unknown, operands)


def _operands(parts: list[str], scalable_bytes: int) -> list[Operand]:
    operands: list[Operand] = []
    for position, part in enumerate(parts):
        if part.startswith("["):
            post_indexed = position + 1 < len(parts)
            return [*operands, _memory(part, post_indexed, scalable_bytes)]
        if part.startswith("lsl #") and isinstance(operands[-1], int):
            operands[-1] <<= number(part[4:])
        elif not CONDITION.fullmatch(part):
            operands.append(_register(part, scalable_bytes) or number(part))
    return operands


def _register(text: str, scalable_bytes: int) -> Register | None:
    if found := re.fullmatch(r"([xw])(\d+|zr)|sp", text):
        name = f"x{found[2]}" if found[2] else "sp"
        return Register(name, 4 if found[1] == "w" else 8, constant=name == "xzr")
    if found := re.fullmatch(r"([bhsdq])(\d+)", text):
        return Register(f"v{found[2]}", SIZES[found[1]])
    if found := re.fullmatch(r"v(\d+)\.(\d+)([bhsd])", text):
        return Register(f"v{found[1]}", int(found[2]) * SIZES[found[3]])
    if found := re.fullmatch(r"z(\d+)(\.[bhsd])?", text):
        return Register(f"v{found[1]}", scalable_bytes)
    if found := re.fullmatch(r"(p\d+)(\.[bhsd]|/[mz])?", text):
        return Register(found[1], scalable_bytes // 8, merging_predicate=found[2] == "/m")
    return None


def _memory(text: str, post_indexed: bool, scalable_bytes: int) -> Memory:
    terms = [term.strip() for term in text.strip("[]!").split(",")]
    base = _register(terms[0], scalable_bytes)
    if base is None:
        raise Unreadable(text)
    index = _register(terms[1], scalable_bytes) if terms[1:] else None
    displacement = number(terms[1]) if terms[1:] and not index else 0
    if "mul vl" in terms:
        displacement *= scalable_bytes
    address = Address(base.name, index.name if index else "", displacement)
    return Memory(address, writes_back=post_indexed or text.endswith("!"))
