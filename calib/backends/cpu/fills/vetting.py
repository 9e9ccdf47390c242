"""Everything that a CPU's fill must pass before a benchmark is made from it."""

import re
from dataclasses import replace
from typing import Any

from calib.agent.answers import Refused
from calib.agent.c_rules import checked_body
from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.fills.assembly import checked_line, read_access, read_instruction
from calib.backends.cpu.methods.bandwidth import KINDS
from calib.backends.cpu.methods.filled import number_of
from calib.backends.cpu.methods.instruction import LANE_BYTES
from calib.core.fill import Holes
from calib.core.listing import Instruction
from calib.core.protocols.fills import Question, assembly_rules
from calib.isas.tables import architecture, operations

CHECKS_EXPECTED = True  # here it may say more than an opcode, which is all that the prover takes
STEP_VARIABLES = ("x", "k", "i", "LANES")
STEP_HELPERS = ("x_at", "k_at", "as_float", "as_double", "float_bits", "double_bits")


def vet(holes: dict[str, Any], question: Question) -> None:
    # Without scalable vectors they have no length, and the fill is refused later for what it needs.
    machine = question.machine
    asm = Assembler(replace(machine, scalable_vector_bytes=machine.scalable_vector_bytes or 16))
    reading = {"cpu_instruction": _instruction, "cpu_chase": _chase, "cpu_stream": _stream}[question.template]
    timed = reading(holes, asm, question)
    _check_expected(timed, question.expected)
    _check_width(timed, holes, question, asm)


def machine_lacks(holes: Holes, question: Question) -> bool:
    words, machine = question.expected.lower().split(), question.machine
    rules, banks = assembly_rules(machine.arch), architecture(machine.arch).banks
    brought = [banks[f"v{8 * size}"].needs for name, size in rules.VECTOR_BYTES.items() if name in words]
    if words and rules.may_need(words[0], holes["needs"]):
        brought.append(holes["needs"])
    return any(feature and feature not in machine.features for feature in brought)


def instruction(holes: Holes) -> str:
    return str(holes["asm"])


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
    if holes["only_on"] and not integer:
        raise Refused("only_on is for integer registers", 'set it to ""')
    timed = read_instruction(holes, asm)
    if not re.search(r"\b(x|x_at)\b", holes["computes"]):
        raise Refused("computes does not use x, so there is no chain")
    _check_values(timed, holes, asm)
    own, works_on = operations().get(question.replaces), (holes["bank"], holes["type"], timed.width)
    if own and works_on != (own.bank, own.type, asm.operating(own, 1).width):
        raise Refused(
            f"`{timed.text}` does not work on what {own.name} does", "keep its bank, type and width"
        )
    return timed


def _check_values(timed: Instruction, holes: Holes, asm: Assembler) -> None:
    """Where an instruction's time depends on its operands, they must be ordinary ones."""
    lanes = next((kind for text, kind in asm.table.real_lanes.items() if re.fullmatch(text, timed.text)), "")
    if lanes == "half":
        raise Refused(f"the time of `{timed.text}` depends on its halves, which calib cannot watch")
    if lanes and holes["type"] not in lanes.split(" or "):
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
    return read_access(holes, asm)


def _stream(holes: dict[str, Any], asm: Assembler, question: Question) -> Instruction:
    holes["asm"] = checked_line(holes["asm"], asm.machine.arch, ("x", "memory"))
    kind = KINDS[question.words.get("kernel", "read")]
    if not (kind.loads if holes["access"] == "load" else kind.stores):
        raise Refused(f"the stream `{kind.formula}` has no {holes['access']}")
    if "{memory}" not in holes["asm"]:
        raise Refused(f"`{holes['asm']}` has an address of its own", "give the address as {memory}")
    return read_access(holes, asm)


def _check_expected(timed: Instruction, expected: str) -> None:
    """Words after the opcode, such as zmm or .4s, must show in the operands."""
    opcode, *words = expected.lower().split() or [timed.opcode]
    operands = timed.text.partition(" ")[2]
    if opcode != timed.opcode or not all(word in operands for word in words):
        raise Refused(
            f"the spec expects `{expected}`, and the fill is `{timed.text}`", "give that instruction"
        )


def _check_width(timed: Instruction, holes: Holes, question: Question, asm: Assembler) -> None:
    """It must be the width of the bank, and the one that the spec asks for."""
    vectors = assembly_rules(asm.machine.arch).VECTOR_BYTES
    bank, words = holes.get("bank", "integer"), question.expected.lower().split()[1:]
    widest = max((size for name, size in vectors.items() if name in timed.text), default=0)
    # The template loads whole registers of the bank, and narrower code is slowed by what is left above it.
    if widest and widest != max(min(vectors.values()), asm.bytes(bank)):
        raise Refused(f"`{timed.text}` is not of the bank {bank}", f"set bank to v{8 * widest}")
    if narrower := [word for word in words if vectors.get(word, widest) != widest]:
        raise Refused(f"the spec expects {narrower[0]}, and `{timed.text}` is wider", "give that width")
    stated = re.match(r"(?:an? |the )?(\d+)-bit\b", question.description, re.IGNORECASE)
    if words or not stated:
        return
    if bank == "integer":
        places = re.findall(r"\{[xk](32)?\}", holes["asm"])
        possible, found = {32, 64}, {32 if half else 64 for half in places}
    else:
        possible, found = {128, 256, 512}, {8 * widest} if widest else set()
    if found and int(stated[1]) in possible - found:
        raise Refused(
            f"the description says {stated[1]}-bit, and `{timed.text}` has no such register",
            "give that width, unless the spec's `expect code` is changed to name another",
        )
