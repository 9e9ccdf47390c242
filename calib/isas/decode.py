"""Turns one disassembled instruction into a record, by the roles in isa/.

Capstone's own lists of what is read and written are not used: they are empty for SVE, and wrong for
`cmov`, `cmp` and wide stores.
"""

from functools import lru_cache

from calib.core.listing import Access, Instruction
from calib.isas.operands import Memory, Operand, Register, Unreadable, read_operands
from calib.isas.tables import Role, role_of

_ACCESS: dict[str, Access] = {"r": "load", "w": "store", "rw": "update"}


@lru_cache(maxsize=8192)
def decode(arch: str, opcode: str, operand_text: str, size: int, scalable_bytes: int) -> Instruction:
    """A direct branch's `target` is still an address here."""
    text = f"{opcode} {operand_text}".strip()
    plain = role_of(arch, opcode, 0)
    if plain and plain.operands == ("ignored",):
        return Instruction(opcode, text, size)
    unknown = Instruction(opcode, text, size, flow="unknown")
    try:
        operands = read_operands(arch, operand_text, scalable_bytes)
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
    written = [held.name for held, use in uses if isinstance(held, Register) and "w" in use]
    memory, memory_use = next(((held, use) for held, use in uses if isinstance(held, Memory)), (None, ""))
    constant = operands[-1] if operands and isinstance(operands[-1], int) else None
    source_names = [name for _, name in sources]

    if role.idiom and len(sources) == 2 and len(set(source_names)) == 1:
        sources = []
    reads = {name for _, name in sources} | set(role.reads)
    if memory:
        reads |= memory.address.registers
    steps = role.step if constant is not None and written and source_names == written else 0
    access = _ACCESS.get(memory_use, "none")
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
    uses = [role.operands[min(i, len(role.operands) - 1)] for i in range(len(operands))]
    registers = [held for held in operands if isinstance(held, Register)]
    if uses and uses[0] == "w" and isinstance(operands[0], Register):
        merges = role.merges_registers and len(registers) == len(operands)
        if merges or operands[0].partial or any(held.merging_predicate for held in registers):
            uses[0] = "rw"
    return uses
