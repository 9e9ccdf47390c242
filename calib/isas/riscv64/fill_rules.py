"""What a fill's assembly may hold on RISC-V."""

from pathlib import Path

NOTES = Path(__file__).with_name("fill_notes.yaml")
CONSTANT_REGISTERS = frozenset({"zero"})
IMPLICIT_REGISTERS: tuple[str, ...] = ()
VECTOR_BYTES: dict[str, int] = {}


def has_foreign_operand(line: str) -> bool:
    """A comment, or a low half, which has no name of its own here."""
    return "#" in line or "32}" in line


def preamble(bank: str) -> str:
    return ".option arch, +v" if bank == "rvv" else ""


def may_need(opcode: str, feature: str) -> bool:
    """No table says which feature brings an opcode."""
    return False
