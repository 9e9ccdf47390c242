"""Everything that a fill must pass before a benchmark is made from it."""

import re
from dataclasses import replace
from typing import Any

from calib.agent.answers import Refused, holes_of
from calib.agent.c_rules import checked_body
from calib.agent.question import Question
from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.fills.assembly_rules import checked_line, read_access, read_instruction
from calib.backends.cpu.fills.widths import X86_VECTORS, check_width
from calib.backends.cpu.methods.bandwidth import KINDS
from calib.backends.cpu.methods.filled import number_of
from calib.backends.cpu.methods.instruction import LANE_BYTES
from calib.backends.cuda.ptx_rules import check_ptx
from calib.core.fill import Holes
from calib.core.listing import Instruction
from calib.isas.sass.ptx_forms import Form
from calib.isas.sass.ptx_spelling import same_instruction
from calib.isas.tables import Operation, architecture
from calib.isas.x86_64.effects import x86_may_need
from calib.toolchain.compiler import find_compiler

STEP_VARIABLES = ("x", "k", "i", "LANES")
STEP_HELPERS = ("x_at", "k_at", "as_float", "as_double", "float_bits", "double_bits")


def vetted(answer: Holes, question: Question) -> Holes:
    """The holes as they go into the template. Raises Refused."""
    holes = holes_of(answer, question)
    if not question.is_cpu:
        check_ptx(holes, question)
        if isinstance(question.replaces, Form) and not same_instruction(holes["ptx"], question.replaces.ptx):
            raise Refused(f"`{holes['ptx']}` is not the library's instruction", f"keep {question.expected}")
        return holes
    # A machine without SVE has no vector length, and the fill is then refused later for what it needs.
    asm = Assembler(
        replace(question.machine, scalable_vector_bytes=question.machine.scalable_vector_bytes or 16)
    )
    reading = {"cpu_instruction": _instruction, "cpu_chase": _chase, "cpu_stream": _stream}[question.template]
    timed = reading(holes, asm, question)
    _check_expected(timed, question.expected)
    check_width(timed, holes, question, asm)
    return holes


def is_beyond_machine(holes: Holes, question: Question) -> bool:
    """Whether the CPU lacks the instruction that the spec names. An author's word for that is not enough."""
    words, machine = question.expected.lower().split(), question.machine
    if not (words and machine.arch == "x86_64"):
        return False
    banks = architecture(machine.arch).banks
    brought = [banks[f"v{8 * X86_VECTORS[word]}"].needs for word in words if word in X86_VECTORS]
    brought += [holes["needs"]] * x86_may_need(words[0], holes["needs"])
    return any(feature and feature not in machine.features for feature in brought)


def instruction_text(holes: Holes) -> str:
    return str(holes.get("asm") or f"{holes['ptx']} {holes.get('operands', '')}".strip())


def _instruction(holes: dict[str, Any], asm: Assembler, question: Question) -> Instruction:
    arch, integer, real = asm.machine.arch, holes["bank"] == "integer", holes["type"] in ("float", "double")
    places = ("x", "k", "x32", "k32") if integer else ("x", "k")
    holes["asm"] = checked_line(holes["asm"], arch, places)
    holes["before"] = [checked_line(line, arch, places) for line in holes["before"]]
    holes["computes"] = checked_body("computes", holes["computes"], STEP_VARIABLES, STEP_HELPERS)
    lane_bytes = LANE_BYTES[holes["type"]]
    if lane_bytes > asm.bytes(holes["bank"]) or (integer and holes["type"] != "uint64_t"):
        raise Refused(f"the {holes['bank']} bank has no lanes of {holes['type']}")
    for name in () if real else ("start", "k"):
        number = number_of(holes[name])
        if not isinstance(number, int) or not -(1 << 8 * lane_bytes - 1) <= number < 1 << 8 * lane_bytes:
            raise Refused(f"{name} is not a whole number that fits one lane of {holes['type']}")
    if holes["approximate"] and not real:
        raise Refused("only a real result can be approximate")
    if holes["only_on"] and not (integer and arch == "x86_64"):
        raise Refused("only_on is for x86's integer registers", 'set it to ""')
    timed = read_instruction(holes, asm, find_compiler(arch))
    if not re.search(r"\b(x|x_at)\b", holes["computes"]):
        raise Refused("computes does not use x, so there is no chain")
    _check_values(timed, holes, asm)
    if isinstance(own := question.replaces, Operation):
        same = (own.bank, own.type, asm.operating(own, 1).width) == (
            holes["bank"],
            holes["type"],
            timed.width,
        )
        if not same:
            raise Refused(
                f"`{timed.text}` does not work on what {own.name} does", "keep its bank, type and width"
            )
    return timed


def _check_values(timed: Instruction, holes: Holes, asm: Assembler) -> None:
    """Where an instruction's time depends on its operands, they must be ordinary ones."""
    lanes = next((kind for text, kind in asm.table.real_lanes.items() if re.fullmatch(text, timed.text)), "")
    if lanes == "half":
        raise Refused(f"the time of `{timed.text}` depends on its halves, which calib cannot watch")
    if lanes and lanes != holes["type"]:
        raise Refused(f"`{timed.text}` works on lanes of {lanes}", f"set type to {lanes}")
    if "div" in timed.opcode and not lanes:
        bits = 8 * min(timed.width, LANE_BYTES[holes["type"]])
        if number_of(holes["k"]) != 1 or int(number_of(holes["start"])) % (1 << bits) >> bits - 2 != 1:
            raise Refused(
                "a divider may finish early, unless every quotient fills its register",
                f"set k to 1, and start between {1 << bits - 2:#x} and {(1 << bits - 1) - 256:#x}",
            )


def _chase(holes: dict[str, Any], asm: Assembler, question: Question) -> Instruction:
    holes["asm"] = checked_line(holes["asm"], asm.machine.arch, ("x",))
    holes["stored"] = checked_body("stored", holes["stored"], ("x",))
    return read_access(holes, asm, find_compiler(asm.machine.arch))


def _stream(holes: dict[str, Any], asm: Assembler, question: Question) -> Instruction:
    holes["asm"] = checked_line(holes["asm"], asm.machine.arch, ("x", "memory"))
    kind = KINDS[question.words.get("kernel", "read")]
    if not (kind.loads if holes["access"] == "load" else kind.stores):
        raise Refused(f"the stream `{kind.formula}` has no {holes['access']}")
    if "{memory}" not in holes["asm"]:
        raise Refused(f"`{holes['asm']}` has an address of its own", "give the address as {memory}")
    return read_access(holes, asm, find_compiler(asm.machine.arch))


def _check_expected(timed: Instruction, expected: str) -> None:
    """Words after the opcode, such as zmm or .4s, must show in the operands."""
    opcode, *words = expected.lower().split() or [timed.opcode]
    operands = timed.text.partition(" ")[2]
    if opcode != timed.opcode or not all(word in operands for word in words):
        raise Refused(
            f"the spec expects `{expected}`, and the fill is `{timed.text}`", "give that instruction"
        )
