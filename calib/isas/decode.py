"""Turns one disassembled instruction into a record, by the roles in isa/.

Capstone's own lists of what is read and written are not used: they are empty for SVE, and wrong for
`cmov`, `cmp` and wide stores.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from calib.core.listing import Address, Instruction
from calib.isas.tables import ACCESS, Role, role_of


@dataclass(frozen=True)
class Register:
    """`partial` is a part whose write keeps the rest of the register. A `constant` one ignores writes."""

    name: str
    bytes: int
    partial: bool = False
    merging_predicate: bool = False
    constant: bool = False


@dataclass(frozen=True)
class Memory:
    address: Address
    bytes: int = 0
    writes_back: bool = False


Operand = Register | Memory | int


class Unreadable(ValueError):
    """An operand of a form that is not known here, so its effect is not known either."""


def number(text: str) -> int:
    if found := re.fullmatch(r"#?(-?(?:0x[0-9a-f]+|\d+))", text):
        return int(found[1], 0)
    raise Unreadable(text)


def split_operands(text: str) -> list[str]:
    return [part.strip() for part in re.findall(r"(?:\[[^\]]*\]|[^,\[])+", text)]


def by_roles(
    arch: str, opcode: str, operand_text: str, size: int, read: Callable[[list[str]], list[Operand]]
) -> Instruction:
    """`read` knows the instruction set's syntax for operands, and raises Unreadable."""
    text = f"{opcode} {operand_text}".strip()
    plain = role_of(arch, opcode, 0)
    if plain and plain.operands == ("ignored",):
        return Instruction(opcode, text, size)
    unknown = Instruction(opcode, text, size, flow="unknown")
    try:
        operands = read(split_operands(operand_text))
    except Unreadable:
        return unknown
    role = role_of(arch, opcode, len(operands))
    return with_role(role, unknown, operands) if role else unknown


def with_role(role: Role, named: Instruction, operands: list[Operand]) -> Instruction:
    """`named` has only its opcode, text and size."""
    uses = list(zip(operands, _uses(role, operands), strict=True))
    sources = [
        (i, held.name) for i, (held, use) in enumerate(uses) if isinstance(held, Register) and "r" in use
    ]
    written = [
        held.name for held, use in uses if isinstance(held, Register) and "w" in use and not held.constant
    ]
    memory, memory_use = next(((held, use) for held, use in uses if isinstance(held, Memory)), (None, ""))
    constant = operands[-1] if operands and isinstance(operands[-1], int) else None
    source_names = [name for _, name in sources]

    if role.idiom and len(sources) == 2 and len(set(source_names)) == 1:
        sources = []
    reads = {name for _, name in sources} | set(role.reads)
    if memory:
        reads |= memory.address.registers
    steps = role.step if constant is not None and written and source_names == written else 0
    access = ACCESS.get(memory_use, "none")
    register_bytes = next((held.bytes for held in operands if isinstance(held, Register)), 0)
    return Instruction(
        named.opcode,
        named.text,
        named.size,
        reads=frozenset(reads),
        writes=frozenset(
            [*written, *role.writes, *([memory.address.base] if memory and memory.writes_back else [])]
        ),
        width=role.bytes or (memory.bytes if memory else 0) or register_bytes,
        access=access,
        address=memory.address if memory and access != "none" else None,
        addends=frozenset(
            {n for i, n in sources if i == role.addend} - {n for i, n in sources if i != role.addend}
        ),
        stepped=written[0] if steps else "",
        step=steps * (constant or 0),
        copies=source_names[0] if role.copies and written and source_names and register_bytes == 8 else "",
        flow=role.flow,
        target=constant if role.flow != "next" else None,
    )


def _uses(role: Role, operands: list[Operand]) -> list[str]:
    """How each operand is used. A write that keeps part of its register reads it too."""
    uses = [role.use(i) for i in range(len(operands))]
    registers = [held for held in operands if isinstance(held, Register)]
    if uses and uses[0] == "w" and isinstance(operands[0], Register):
        merges = role.merges_registers and len(registers) == len(operands)
        if merges or operands[0].partial or any(held.merging_predicate for held in registers):
            uses[0] = "rw"
    return uses
