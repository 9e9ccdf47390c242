"""Writes the PTX that shows what one instruction becomes."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from calib.core.listing import Instruction
from calib.core.templates import fill
from calib.isas.sass.ptx import NAME, PtxFunction

COUNTS = (4, 8)
# With a constant operand, ptxas may turn these into something cheaper, which is not what the claim names.
REDUCIBLE = ("add", "sub", "mul", "mad", "fma", "div", "rem", "mul24", "mad24")
# These take lanes, bits or scale factors to select, and cost more where ptxas does not know which.
SELECTING = ("shfl", "vote", "match", "redux", "bar", "bfe", "bfi", "prmt")
LITERAL = re.compile(r"-?[\d.].*")


@dataclass(frozen=True)
class Register:
    name: str
    type: str
    is_read: bool
    is_kept: bool = False

    @property
    def bits(self) -> int:
        return 32 if self.type.endswith("16x2") else int(re.sub(r"\D", "", self.type))


def harness_space(op: str) -> str:
    """Where the probe keeps its operands: somewhere that the instruction itself does not go."""
    return "global" if ".shared" in op or op.startswith(("ldmatrix", "stmatrix")) else "shared"


def probe_text(op: str, arch: str, version: str, model: Instruction | None, owner: PtxFunction | None) -> str:
    """`op`, with operands like those of `model` in the kernel `owner`. Without a model it has none."""
    operands, registers = _fresh_operands(op, model, owner) if model and owner else ([], [])
    return fill(
        Path(__file__).with_name("templates"),
        "lowering.ptx",
        version=version,
        arch=arch,
        counts=COUNTS,
        registers=registers,
        space=harness_space(op),
        statement=f"{op} {', '.join(operands)}",
    )


def _fresh_operands(op: str, model: Instruction, owner: PtxFunction) -> tuple[list[str], list[Register]]:
    registers: list[Register] = []
    code, reducible = owner.listing.instructions, op.partition(".")[0] in REDUCIBLE
    used = {name for instruction in code for name in instruction.reads}
    writes = Counter(name for instruction in code for name in instruction.writes)
    constants = {
        i.results[0]: i.sources[0]
        for i in code
        if i.role == "move" and writes[i.results[0]] == 1 and LITERAL.fullmatch(i.sources[0])
    }

    def fresh(kind: str, is_read: bool, is_kept: bool = False) -> str:
        registers.append(Register(f"%fresh{len(registers)}", kind, is_read, is_kept))
        return registers[-1].name

    def result(found: re.Match[str]) -> str:
        name, kind = found[0], owner.type_of(found[0])
        return fresh(kind, op.startswith("wgmma"), kind != "pred" or name in used) if kind else name

    def source(operand: str) -> str:
        if reducible and LITERAL.fullmatch(operand):
            last = op.rpartition(".")[2]
            return fresh("b64" if last.endswith("64") else "b16" if last.endswith("16") else "b32", True)
        return NAME.sub(lambda found: value(found[0], operand.startswith("[")), operand)

    def value(name: str, is_address: bool) -> str:
        kind = owner.type_of(name) or ("b64" if is_address else "")
        selects = op.startswith(SELECTING) or (op.startswith("mma.") and kind.endswith("16"))
        is_data = not any(register.is_read for register in registers) and not op.startswith("bar")
        if selects and name in constants and not is_data:
            return constants[name]
        return fresh(kind, True) if kind else name

    return [*(NAME.sub(result, each) for each in model.results), *map(source, model.sources)], registers
