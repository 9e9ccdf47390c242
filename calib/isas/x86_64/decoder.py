"""Reads x86-64 machine code: by Capstone and the table's roles, and by iced-x86 where those end."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from types import ModuleType

from calib.core.listing import Access, Address, Instruction
from calib.isas.decode import Memory, Operand, Register, by_roles, number
from calib.isas.tables import architecture

ARCH = "x86_64"
LONGEST = 15
SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32, "zmmword": 64}


def _registers() -> dict[str, Register]:
    families = [(f"r{r}x", f"e{r}x", f"{r}x", f"{r}l") for r in "abcd"]
    families += [(f"r{r}", f"e{r}", r, f"{r}l") for r in ("si", "di", "bp", "sp")]
    families += [(f"r{n}", f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 16)]
    table = {"rip": Register("rip", 8)}
    for names in families:
        for name, size in zip(names, (8, 4, 2, 1), strict=True):
            table[name] = Register(names[0], size, partial=size < 4)
    for prefix, size in (("xmm", 16), ("ymm", 32), ("zmm", 64)):
        table |= {f"{prefix}{n}": Register(f"v{n}", size) for n in range(32)}
    return table


REGISTERS = _registers()


def instructions(code: bytes, scalable_bytes: int, claimed: Collection[str]) -> Iterator[Instruction]:
    import capstone

    engine, at = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64), 0
    while at < len(code):
        for _, size, opcode, operands in engine.disasm_lite(code[at:], at):
            instruction = _decode(opcode, operands, size)
            if instruction.flow == "unknown" and opcode in claimed:
                found = _effects(code[at : at + size])
                if found and found.size == size:
                    instruction = replace(found, opcode=opcode, text=instruction.text)
            yield instruction
            at += size
        # Capstone stops at the newer extensions.
        newer = _effects(code[at : at + LONGEST]) if at < len(code) else None
        if newer is None:
            return
        yield newer if newer.opcode in claimed else replace(newer, flow="unknown")
        at += newer.size


@lru_cache(maxsize=8192)
def _decode(opcode: str, operands: str, size: int) -> Instruction:
    return by_roles(ARCH, opcode, operands, size, lambda parts: [*map(_operand, parts)])


def _operand(text: str) -> Operand:
    memory = re.fullmatch(r"(?:(\w+) ptr )?\[(.*)\]", text)
    if not memory:
        return REGISTERS.get(text) or number(text)
    base, index, displacement = "", "", 0
    for term in memory[2].replace(" - ", " + -").split(" + "):
        register = REGISTERS.get(term.partition("*")[0])
        if register is None:
            displacement = number(term)
        elif base or "*" in term:
            index = register.name
        else:
            base = register.name
    return Memory(Address(base, index, displacement), SIZES.get(memory[1], 0))


@lru_cache(maxsize=1024)
def _effects(code: bytes) -> Instruction | None:
    """Of the first instruction in `code`. Only plain work on ordinary registers has a known flow."""
    import iced_x86 as iced

    decoded = iced.Decoder(64, code).decode()
    if decoded.is_invalid:
        return None
    formatter = iced.Formatter(iced.FormatterSyntax.INTEL)
    formatter.space_after_operand_separator = True
    text, names, uses = formatter.format(decoded), names_of(iced.Register), names_of(iced.OpAccess)
    opcode, info = text.split()[0], iced.InstructionInfoFactory().info(decoded)
    used = [(REGISTERS.get(names[each.register]), uses[each.access]) for each in info.used_registers()]
    registers = [(register, use) for register, use in used if register]
    memories = info.used_memory()
    plain = decoded.flow_control == iced.FlowControl.NEXT and not decoded.is_privileged
    if not plain or len(registers) < len(used) or len(memories) > 1 or architecture(ARCH).forbids(opcode):
        return Instruction(opcode, text, decoded.len, flow="unknown")

    reads = {register.name for register, use in registers if use != "write" or register.partial}
    writes = {register.name for register, use in registers if "write" in use}
    access: Access = "none"
    address, width = None, next((register.bytes for register, _ in registers), 0)
    for memory in memories:
        use = uses[memory.access]
        access = "store" if use == "write" else "update" if "write" in use else "load"
        base, index = (REGISTERS.get(names[each]) for each in (memory.base, memory.index))
        address = Address(base.name if base else "", index.name if index else "", memory.displacement_i64)
        width = iced.MemorySizeExt.size(memory.memory_size)
    return Instruction(
        opcode,
        text,
        decoded.len,
        frozenset(reads | ({"flags"} if decoded.rflags_read else set())),
        frozenset(writes | ({"flags"} if decoded.rflags_modified else set())),
        width,
        access,
        address,
    )


@cache
def names_of(constants: ModuleType) -> dict[int, str]:
    return {value: name.lower() for name, value in vars(constants).items() if name.isupper()}
