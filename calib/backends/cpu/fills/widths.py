"""Holds a CPU fill to the width of its bank, and to the one that the spec asks for."""

import re

from calib.agent.answers import Refused
from calib.agent.question import Question
from calib.backends.cpu.assembler import Assembler
from calib.core.fill import Holes
from calib.core.listing import Instruction

X86_VECTORS = {"xmm": 16, "ymm": 32, "zmm": 64}


def check_width(timed: Instruction, holes: Holes, question: Question, asm: Assembler) -> None:
    bank, words = holes.get("bank", "integer"), question.expected.lower().split()[1:]
    widest = max((size for name, size in X86_VECTORS.items() if name in timed.text), default=0)
    # The template loads whole registers of the bank, and SSE code is slowed by what is left above it.
    if widest and widest != max(16, asm.bytes(bank)):
        raise Refused(f"`{timed.text}` is not of the bank {bank}", f"set bank to v{8 * widest}")
    if narrower := [word for word in words if X86_VECTORS.get(word, widest) != widest]:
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
