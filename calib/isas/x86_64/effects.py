"""What an instruction that isa/ does not list reads and writes. Its author's word is never taken for it."""

import re
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

from calib.core.listing import Access, Address, Instruction
from calib.isas.decode import with_role
from calib.isas.operands import X86_REGISTERS, Memory, Unreadable, read_operands
from calib.isas.tables import Role, architecture

LONGEST_X86 = 15
# Shifts, extensions, element numbers and the braces of a list of one: none changes which registers are used.
_ARM_DECORATION = re.compile(r", ([ar][so]r|ls[lr]|msl|[su]xt[bhwx])( #\w+)?$|\[\d+\]|[{}]")


def forbidden(arch: str, opcode: str) -> str:
    """What it does that no filled code may. Empty if nothing."""
    reasons = architecture(arch).forbidden.items()
    return next((why for pattern, why in reasons if re.fullmatch(pattern, opcode.split()[-1])), "")


@lru_cache(maxsize=1024)
def x86_effects(code: bytes) -> Instruction | None:
    """Of the first instruction in `code`. Only plain work on ordinary registers has a known flow."""
    import iced_x86 as iced

    decoded = iced.Decoder(64, code).decode()
    if decoded.is_invalid:
        return None
    formatter = iced.Formatter(iced.FormatterSyntax.INTEL)
    formatter.space_after_operand_separator = True
    text, names, uses = formatter.format(decoded), _names(iced.Register), _names(iced.OpAccess)
    opcode, info = text.split()[0], iced.InstructionInfoFactory().info(decoded)
    used = [(X86_REGISTERS.get(names[each.register]), uses[each.access]) for each in info.used_registers()]
    registers = [(register, use) for register, use in used if register]
    memories = info.used_memory()
    plain = decoded.flow_control == iced.FlowControl.NEXT and not decoded.is_privileged
    if not plain or len(registers) < len(used) or len(memories) > 1 or forbidden("x86_64", opcode):
        return Instruction(opcode, text, decoded.len, flow="unknown")

    reads = {register.name for register, use in registers if use != "write" or register.partial}
    writes = {register.name for register, use in registers if "write" in use}
    access: Access = "none"
    address, width = None, next((register.bytes for register, _ in registers), 0)
    for memory in memories:
        use = uses[memory.access]
        access = "store" if use == "write" else "update" if "write" in use else "load"
        base, index = (X86_REGISTERS.get(names[each]) for each in (memory.base, memory.index))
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


def x86_may_need(opcode: str, flag: str) -> bool:
    """Whether some encoding of the opcode comes with that flag of /proc/cpuinfo."""
    import iced_x86 as iced

    mnemonics, features = _names(iced.Mnemonic), _names(iced.CpuidFeature)
    for code in _names(iced.Code):
        made: Any = iced.Instruction()
        made.code = code
        if mnemonics[made.mnemonic] == opcode:
            spelt = {features[each].replace("_", "") for each in made.cpuid_features()}
            if flag.removesuffix("_ni").replace("_", "") in spelt:
                return True
    return False


@lru_cache(maxsize=1024)
def arm_effects(opcode: str, operand_text: str, scalable_bytes: int) -> Instruction:
    unknown = Instruction(opcode, f"{opcode} {operand_text}".strip(), 4, flow="unknown")
    whole = re.sub(r"(v\d+)\.([bhsd])\b", r"\1.1\2", _ARM_DECORATION.sub("", operand_text))
    try:
        operands = read_operands("aarch64", whole, scalable_bytes)
    except Unreadable:
        return unknown
    roles = architecture("aarch64").unlisted_roles
    role = next((each for each in roles if re.fullmatch(each.opcodes, opcode)), None)
    moves_data = opcode.startswith(("ld", "st", "prf"))
    has_address = any(isinstance(operand, Memory) for operand in operands)
    if forbidden("aarch64", opcode) or moves_data != has_address or (moves_data and not role):
        return unknown
    if role and opcode.startswith("st"):  # a predicate may stand between the register and the address
        role = Role(opcode, ("r",) * (len(operands) - 1) + ("w",))
    return with_role(role or Role(opcode, ("w", "r")), unknown, operands)


@cache
def _names(constants: ModuleType) -> dict[int, str]:
    return {value: name.lower() for name, value in vars(constants).items() if name.isupper()}
