"""Holds a CPU fill's assembly to its hole, by assembling it alone and reading the machine code."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.agent.answers import Refused
from calib.backends.cpu.assembler import Assembler, Register
from calib.backends.cpu.fills.holes import FOLDER
from calib.backends.cpu.methods.filled import access_line
from calib.core.fill import Holes
from calib.core.listing import Instruction
from calib.core.protocols.fills import assembly_rules
from calib.core.templates import fill
from calib.isas.disassemble import NotDisassembled, disassemble
from calib.isas.tables import architecture, opcode_of
from calib.toolchain.compiler import CompileFailed, find_compiler

# No separator, label, directive, comment or quote can be spelt with these.
LINE = re.compile(r"(\{vex\} )?[a-z][a-z0-9.]*( ([a-z0-9 ,.#+*()\[\]{}-]|/[mz])*)?")


def checked_line(line: str, arch: str, places: Sequence[str]) -> str:
    line = " ".join(line.lower().split(" ")).strip()
    if not LINE.fullmatch(line):
        raise Refused(
            f"{line!r} is not one plain instruction",
            "write one line, with no label, directive, comment, `;` or `%`",
        )
    if why := architecture(arch).forbids(opcode_of(line)):
        raise Refused(f"`{line}` {why}, which no fill may", "give only the instruction that is to be timed")
    wrong = [name for name in re.findall(r"\{(\w+)\}", line) if name not in (*places, "vex")]
    if wrong or assembly_rules(arch).has_foreign_operand(line):
        named = ", ".join(f"{{{name}}}" for name in places)
        raise Refused(f"`{line}` has an operand that the template lacks", f"its registers are {named}")
    return line


def read_instruction(holes: Holes, asm: Assembler) -> Instruction:
    """With x in a register that no instruction uses implicitly, unless the fill names one."""
    registers = asm.registers(holes["bank"])
    x, k = holes["only_on"] or registers[4], registers[2]
    lines = [asm.spell(line, x=x, k=k) for line in (*holes["before"], holes["asm"])]
    *before, timed = _assembled(lines, holes, asm)
    chain, constant = _whole(x, holes, asm), _whole(k, holes, asm)
    implicit = assembly_rules(asm.machine.arch).IMPLICIT_REGISTERS if holes["only_on"] else ()
    spare = {"flags", *implicit} - {chain}
    for each in before:
        if each.opcode not in asm.table.set_up_opcodes or each.access != "none":
            raise Refused(f"`{each.text}` is not set-up", f"use {', '.join(asm.table.set_up_opcodes)}")
        if not (each.reads <= {constant} and each.writes <= spare and each.writes & timed.reads):
            raise Refused(f"`{each.text}` gives no constant to an implicit operand", "leave it out")
    if timed.access != "none":
        raise Refused(f"`{timed.text}` uses memory", "give the form that works on registers alone")
    if chain not in timed.reads & timed.writes:
        lacks = "read" if chain in timed.writes else "write"
        raise Refused(
            f"`{timed.text}` does not {lacks} x, which is {chain} here, so it forms no chain",
            "make {x} both its destination and a source",
        )
    _stays_within(timed, asm, {chain, constant}.union(*(each.writes for each in before)), {chain, *spare})
    return timed


def read_access(holes: Holes, asm: Assembler) -> Instruction:
    """A chase's load, or a stream's load or store."""
    base = asm.registers("integer")[4]
    streams, access = "access" in holes, holes.get("access", "load")
    line = access_line(asm, holes, 4, str(base), 0) if streams else asm.spell(holes["asm"], x=base)
    (timed,) = _assembled([line], holes, asm)
    size, data = asm.bytes(holes.get("bank", "integer")), _whole(4 if streams else base, holes, asm)
    plain = timed.address and (timed.address.base, timed.address.index, timed.address.displacement)
    if timed.access != access or timed.width != size or plain != (base, "", 0):
        raise Refused(
            f"`{timed.text}` is not a plain {access} of {size} bytes at the template's address",
            "give the address as " + ("{memory}" if streams else asm["memory"]("{x}", 0)),
        )
    if data not in (timed.writes if access == "load" else timed.reads):
        raise Refused(f"`{timed.text}` does not {access} the template's register", "give it as {x}")
    _stays_within(timed, asm, *(({str(base)}, {data}) if access == "load" else ({str(base), data}, set())))
    return timed


def _stays_within(timed: Instruction, asm: Assembler, readable: set[str], writable: set[str]) -> None:
    scratch = set(asm.table.scratch_registers if timed.address else ())  # where the template forms an address
    if strays := timed.reads - readable - assembly_rules(asm.machine.arch).CONSTANT_REGISTERS:
        raise Refused(
            f"`{timed.text}` reads {', '.join(sorted(strays))}, which nothing sets",
            "use the template's registers",
        )
    if strays := timed.writes - writable - scratch:
        raise Refused(
            f"`{timed.text}` writes {', '.join(sorted(strays))}, which is not its own", "write only {x}"
        )


def _whole(register: Register, holes: Holes, asm: Assembler) -> str:
    if isinstance(register, str):
        return register
    return asm.table.banks[holes["bank"]].whole_register.format(register)


def _assembled(lines: Sequence[str], holes: Holes, asm: Assembler) -> Sequence[Instruction]:
    arch, lines = asm.machine.arch, [line.replace("%", "") for line in lines]
    opcodes = [opcode_of(line) for line in lines]
    preamble = assembly_rules(arch).preamble(holes.get("bank", "integer"))
    enter = asm.table.banks[holes.get("bank", "integer")].enter.format(64).splitlines()
    directive = asm.enable(holes["needs"])
    text = fill(FOLDER, "hole.s", preamble=preamble, directive=directive, lines=[*enter, *lines])
    with TemporaryDirectory(prefix="calib-") as scratch:
        Path(scratch, "hole.s").write_text(text)
        try:
            find_compiler(arch).run(["-c", "hole.s", "-o", "hole.o"], Path(scratch))
            listing = disassemble(
                Path(scratch, "hole.o"), arch, ["hole"], asm.machine.scalable_vector_bytes, opcodes
            )
        except CompileFailed as error:
            raise Refused(
                f"`{'; '.join(lines)}` does not assemble: {error}", "correct the instruction"
            ) from error
        except NotDisassembled as error:
            raise Refused(f"calib cannot disassemble `{lines[-1]}`, and so cannot prove it") from error
    found = listing["hole"].instructions[len(enter) :]
    if [each.opcode for each in found] != opcodes:
        raise Refused(
            f"`{'; '.join(lines)}` disassembles as `{'; '.join(each.text for each in found)}`",
            "write one instruction a line, as the disassembler spells it",
        )
    for each in found:
        if each.flow != "next":
            raise Refused(f"`{each.text}` is not plain work on general or vector registers")
    return found
