"""What a fill's assembly may hold on x86-64."""

import re
from pathlib import Path

from calib.isas.x86_64.effects import x86_may_need

NOTES = Path(__file__).with_name("fill_notes.yaml")
CONSTANT_REGISTERS = frozenset[str]()
IMPLICIT_REGISTERS = ("rax", "rdx")
VECTOR_BYTES = {"xmm": 16, "ymm": 32, "zmm": 64}
BYTE_OR_WORD = re.compile(r"\b([abcd][xh]|[abd]l|r\d+[bw])\b")

may_need = x86_may_need


def has_foreign_operand(line: str) -> bool:
    """A mask, a comment, or a part of a register."""
    return bool(re.search("[{}#]", re.sub(r"\{\w+\}", "", line)) or BYTE_OR_WORD.search(line))


def preamble(bank: str) -> str:
    return ".intel_syntax noprefix"
