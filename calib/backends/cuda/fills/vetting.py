"""Holds a GPU fill to one instruction on the template's registers. The prover then reads its machine code."""

import re
from typing import Any

from calib.agent.answers import Refused
from calib.backends.cuda.methods.filled import MMA_SYNC
from calib.core.fill import Holes
from calib.core.protocols.fills import Question
from calib.isas.sass.ptx_spelling import PTX_SPELLING, same_instruction

CHECKS_EXPECTED = False  # it may name the machine code, which only the prover sees
FORBIDDEN = {
    "bra|brx|ret|exit": "jumps out of the hole",
    "call": "is a call",
    "trap|brkpt|pmevent|alloca|stacksave|stackrestore|setmaxnreg|griddepcontrol": "uses the system",
    "nanosleep|bar|barrier|mbarrier|membar|fence": "waits",
}
NOT_SCALAR = (
    "ld",
    "ldu",
    "st",
    "red",
    "cp",
    "mma",
    "wmma",
    "wgmma",
    "tcgen05",
    "tex",
    "tld4",
    "suld",
    "sust",
)
# A special register, such as the clock, has a name and so cannot be spelt.
OPERAND = re.compile(
    r"%[012]|\[%3\]|-?\d{1,20}|0[xX][0-9a-fA-F]{1,16}|0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}"
)
SHAPE_IN_WORDS = re.compile(r"(\d+) ?(?:by|x|\u00d7|n) ?(\d+) ?(?:by|x|\u00d7|k) ?(\d+)")
# Within each family, what the description names must be among the instruction's modifiers, if that has any.
MODIFIERS_IN_WORDS = (
    {
        r"bfloat(16)?s?|bf16|brain float": r"bf16(x2)?",
        r"halves|half[ -]precision|fp16|f16": r"f16(x2)?",
        r"single[ -]precision|fp32|f32": r"f32(x2)?",
        r"double[ -]precision|doubles|fp64|f64": r"f64",
        r"tf32": r"tf32",
    },
    {r"unsigned": r"u\d+(x\d)?", r"signed": r"s\d+(x\d)?"},
    {
        r"exchange|(?<!and[ -])swap": "exch",
        r"compare[ -]and[ -]swap": "cas",
        r"add|addition|sum": "add",
        r"minimum": "min",
        r"maximum": "max",
        r"increment": "inc",
        r"decrement": "dec",
        r"xor|bitwise|logical": "(and|or|xor)",
    },
)


def vet(holes: dict[str, Any], question: Question) -> None:
    ptx = holes["ptx"]
    if not PTX_SPELLING.fullmatch(ptx):
        raise Refused(f"{ptx!r} is not one PTX opcode", "write it without operands, as in fma.rn.f32")
    mnemonic = ptx.partition(".")[0]
    if why := next((why for pattern, why in FORBIDDEN.items() if re.fullmatch(pattern, mnemonic)), ""):
        raise Refused(f"`{ptx}` {why}, which no fill may", "give only the instruction that is to be timed")
    _check_modifiers(ptx, question)
    if question.template == "gpu_instruction":
        _check_scalar(holes, mnemonic)
    elif question.template == "gpu_matrix":
        if not MMA_SYNC.fullmatch(ptx):
            raise Refused(
                f"`{ptx}` is not a dense mma.sync with one known type for A and B, and one for C and D",
                "write it as mma.sync.aligned.SHAPE.row.col.D.A.B.C",
            )
    else:
        pattern, words = access_shape(question)
        if not re.fullmatch(pattern, ptx):
            raise Refused(f"`{ptx}` is not {words}")
    if question.replaces and not same_instruction(ptx, question.expected):
        raise Refused(f"`{ptx}` is not the library's instruction", f"keep {question.expected}")


def machine_lacks(holes: Holes, question: Question) -> bool:
    """Where ptxas emulates an instruction, another spelling may be the one that the card has."""
    return False


def instruction(holes: Holes) -> str:
    return f"{holes['ptx']} {holes.get('operands', '')}".strip()


def access_shape(question: Question) -> tuple[str, str]:
    """The opcodes that fit a memory template, as a pattern and in words."""
    verb = "st" if question.words.get("kernel") == "write" else "ld"
    space = "shared" if question.words["level"] == "shared" else "global"
    if question.template == "gpu_stream":
        size, words = r"v4\.[bu]32", ".v4.u32"
    else:
        size, words = (r"[bu]64", ".u64") if space == "global" else (r"[bu]32", ".u32")
    return (
        rf"{verb}(\.[\w:]+)*\.{space}\b.*\.{size}",
        f"an `{verb}` in the space .{space} that ends in {words}",
    )


def _check_modifiers(ptx: str, question: Question) -> None:
    """One opcode serves many types, so `expect code "fma"` alone would let another type's number through."""
    shape = SHAPE_IN_WORDS.search(question.description) if question.template == "gpu_matrix" else None
    if (
        shape
        and f".m{shape[1]}n{shape[2]}k{shape[3]}." not in ptx
        and not SHAPE_IN_WORDS.search(question.expected)
    ):
        raise Refused(
            f"the description says {shape[0]}, and `{ptx}` has another shape", "give it as m, n and k"
        )
    for family in MODIFIERS_IN_WORDS:
        any_type = rf"\.({'|'.join(family.values())})\b"
        if not re.search(any_type, ptx) or re.search(any_type, question.expected):
            continue
        for words, suffix in family.items():
            named = re.search(rf"\b({words})\b", question.description, re.IGNORECASE)
            if named and not re.search(rf"\.{suffix}\b", ptx):
                raise Refused(
                    f"the description says {named[0]}, and `{ptx}` is of another kind", "give that one"
                )


def _check_scalar(holes: Holes, mnemonic: str) -> None:
    ptx, memory = holes["ptx"], holes["memory"]
    operands = [each.strip() for each in holes["operands"].split(",")]
    if mnemonic in NOT_SCALAR:
        raise Refused(f"`{ptx}` does not work on one register", "it needs a memory or a matrix method")
    if wrong := [each for each in operands if not OPERAND.fullmatch(each)]:
        raise Refused(
            f"{wrong[0]!r} is not an operand of the template's", "use %0, %1, %2, [%3] or a constant"
        )
    if operands[0] != "%0" or "%0" not in operands[1:]:
        raise Refused("the instruction forms no chain", "make %0 both its destination and a source")
    if holes["paired"] and "%1" not in operands:
        raise Refused("with `paired`, the instruction must read %1", "set paired to false")
    if bool(memory) != ("[%3]" in operands) or (memory and (f".{memory}" not in ptx or holes["bits"] != 32)):
        raise Refused("[%3] goes with `memory`, an opcode in that space, and 32 bits")
    if int(holes["start"], 16) >> holes["bits"]:
        raise Refused(f"start does not fit in {holes['bits']} bits")
