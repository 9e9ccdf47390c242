"""A CPU fill's holes, as the records and lines that the templates take."""

from dataclasses import replace

from calib.backends.cpu.assembler import Assembler, Register
from calib.core.fill import Holes
from calib.core.machine import ABSENT
from calib.core.method import Request
from calib.isas.tables import Lowering, Operation, opcode_of


def assembler_for(request: Request) -> Assembler:
    """Raises Unsupported where the machine lacks what the fill needs. An absent one lacks nothing."""
    holes, machine = request.holes, request.machine
    if holes is None:
        return Assembler(machine)
    if machine.device == ABSENT:
        machine = replace(machine, features=machine.features | {holes["needs"]})
    asm = Assembler(machine)
    bank = asm.table.banks[holes.get("bank", "integer")]
    asm.require(f"`{opcode_of(holes['asm'])}`", bank.needs, holes["needs"])
    return asm


def operation_of(holes: Holes, name: str, arch: str) -> Operation:
    lowering = Lowering(holes["asm"], holes["needs"], holes["only_on"], tuple(holes["before"]))
    start, k = (number_of(holes[key]) for key in ("start", "k"))
    return Operation(
        name,
        holes["type"],
        holes["bank"],
        holes["computes"],
        start,
        k,
        {arch: lowering},
        approximate=holes["approximate"],
    )


def number_of(literal: str) -> float:
    if "x" in literal.lower():
        return int(literal, 16)
    return int(literal) if literal.lstrip("-").isdigit() else float(literal)


def access_line(asm: Assembler, holes: Holes, register: Register, base: str, offset: int) -> str:
    """A stream's access, at the address that the bank's own load would use."""
    *addressing, own = asm.load(holes["bank"], register, base, offset).splitlines()
    return "\n".join([*addressing, asm.spell(holes["asm"], x=register, memory=own.partition(", ")[2])])
