"""What a fill's assembly may hold on x86-64."""

import re
from pathlib import Path
from typing import Any

from calib.isas.x86_64.decoder import names_of

NOTES = Path(__file__).with_name("fill_notes.yaml")
CONSTANT_REGISTERS = frozenset[str]()
IMPLICIT_REGISTERS: tuple[str, ...] = ("rax", "rdx")
VECTOR_BYTES = {"xmm": 16, "ymm": 32, "zmm": 64}
BYTE_OR_WORD = re.compile(r"\b([abcd][xh]|[abd]l|r\d+[bw])\b")


def has_foreign_operand(line: str) -> bool:
    """A mask, a comment, an expression, or a part of a register."""
    return bool(re.search("[(){}#]", re.sub(r"\{\w+\}", "", line)) or BYTE_OR_WORD.search(line))


def preamble(bank: str) -> str:
    return ".intel_syntax noprefix"


def may_need(opcode: str, feature: str) -> bool:
    """Whether some encoding of the opcode comes with that flag of /proc/cpuinfo."""
    import iced_x86 as iced

    mnemonics, features = names_of(iced.Mnemonic), names_of(iced.CpuidFeature)
    for code in names_of(iced.Code):
        made: Any = iced.Instruction()
        made.code = code
        if mnemonics[made.mnemonic] == opcode:
            spelt = {features[each].replace("_", "") for each in made.cpuid_features()}
            if feature.removesuffix("_ni").replace("_", "") in spelt:
                return True
    return False
