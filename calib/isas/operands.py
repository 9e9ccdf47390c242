"""Reads a disassembled instruction's operands, for x86-64 (Intel syntax) and AArch64."""

import re
from dataclasses import dataclass

from calib.core.listing import Address


@dataclass(frozen=True)
class Register:
    """`partial` is a part whose write keeps the rest of the register."""

    name: str
    bytes: int
    partial: bool = False
    merging_predicate: bool = False


@dataclass(frozen=True)
class Memory:
    address: Address
    bytes: int = 0
    writes_back: bool = False


Operand = Register | Memory | int


class Unreadable(ValueError):
    """An operand of a form that is not known here, so its effect is not known either."""


_X86_SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32, "zmmword": 64}
_ARM_SIZES = {"b": 1, "h": 2, "s": 4, "d": 8, "q": 16}
_ARM_CONDITION = re.compile(r"eq|ne|hs|lo|mi|pl|v[sc]|hi|ls|[gl][et]")
_NUMBER = re.compile(r"#?(-?(?:0x[0-9a-f]+|\d+))")


def _x86_registers() -> dict[str, Register]:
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


X86_REGISTERS = _x86_registers()


def read_operands(arch: str, text: str, scalable_bytes: int) -> list[Operand]:
    parts = [part.strip() for part in re.findall(r"(?:\[[^\]]*\]|[^,\[])+", text)]
    return [_x86(part) for part in parts] if arch == "x86_64" else _arm_operands(parts, scalable_bytes)


def _number(text: str) -> int:
    if found := _NUMBER.fullmatch(text):
        return int(found[1], 0)
    raise Unreadable(text)


def _x86(text: str) -> Operand:
    if text in X86_REGISTERS:
        return X86_REGISTERS[text]
    memory = re.fullmatch(r"(?:(\w+) ptr )?\[(.*)\]", text)
    if not memory:
        return _number(text)
    base, index, displacement = "", "", 0
    for term in memory[2].replace(" - ", " + -").split(" + "):
        register = X86_REGISTERS.get(term.partition("*")[0])
        if register is None:
            displacement = _number(term)
        elif base or "*" in term:
            index = register.name
        else:
            base = register.name
    return Memory(Address(base, index, displacement), _X86_SIZES.get(memory[1], 0))


def _arm_operands(parts: list[str], scalable_bytes: int) -> list[Operand]:
    operands: list[Operand] = []
    for position, part in enumerate(parts):
        if part.startswith("["):
            post_indexed = position + 1 < len(parts)
            return [*operands, _arm_memory(part, post_indexed, scalable_bytes)]
        if part.startswith("lsl #") and isinstance(operands[-1], int):
            operands[-1] <<= _number(part[4:])
        elif not _ARM_CONDITION.fullmatch(part):
            operands.append(_arm_register(part, scalable_bytes) or _number(part))
    return operands


def _arm_register(text: str, scalable_bytes: int) -> Register | None:
    if found := re.fullmatch(r"([xw])(\d+|zr)|sp", text):
        return Register(f"x{found[2]}" if found[2] else "sp", 4 if found[1] == "w" else 8)
    if found := re.fullmatch(r"([bhsdq])(\d+)", text):
        return Register(f"v{found[2]}", _ARM_SIZES[found[1]])
    if found := re.fullmatch(r"v(\d+)\.(\d+)([bhsd])", text):
        return Register(f"v{found[1]}", int(found[2]) * _ARM_SIZES[found[3]])
    if found := re.fullmatch(r"z(\d+)(\.[bhsd])?", text):
        return Register(f"v{found[1]}", scalable_bytes)
    if found := re.fullmatch(r"(p\d+)(\.[bhsd]|/[mz])?", text):
        return Register(found[1], scalable_bytes // 8, merging_predicate=found[2] == "/m")
    return None


def _arm_memory(text: str, post_indexed: bool, scalable_bytes: int) -> Memory:
    terms = [term.strip() for term in text.strip("[]!").split(",")]
    base = _arm_register(terms[0], scalable_bytes)
    if base is None:
        raise Unreadable(text)
    index = _arm_register(terms[1], scalable_bytes) if terms[1:] else None
    displacement = _number(terms[1]) if terms[1:] and not index else 0
    if "mul vl" in terms:
        displacement *= scalable_bytes
    address = Address(base.name, index.name if index else "", displacement)
    return Memory(address, writes_back=post_indexed or text.endswith("!"))
