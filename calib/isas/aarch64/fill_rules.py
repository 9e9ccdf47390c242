"""What a fill's assembly may hold on AArch64."""

from pathlib import Path

NOTES = Path(__file__).with_name("fill_notes.yaml")
CONSTANT_REGISTERS = frozenset({"xzr", "p0"})
IMPLICIT_REGISTERS: tuple[str, ...] = ()
VECTOR_BYTES: dict[str, int] = {}


def has_foreign_operand(line: str) -> bool:
    """An expression. Every other operand shows in the machine code, which is checked next."""
    return "(" in line or ")" in line


def preamble(bank: str) -> str:
    return ".arch armv8.2-a+sve" if bank == "sve" else ""


def may_need(opcode: str, feature: str) -> bool:
    """No table says which feature brings an opcode."""
    return False
