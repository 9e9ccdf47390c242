"""Joins the multiplies and adds that ptxas may fuse: in PTX, those that name no rounding."""

import re
from collections import defaultdict
from dataclasses import replace

from calib.core.listing import Instruction
from calib.isas.sass.ptx import PtxFunction
from calib.isas.sass.ptx_spelling import same_instruction

PRODUCT = re.compile(r"mul((?:\.ftz)?\.b?f\d+(?:x2)?)|mul(\.lo\.[su]\d+)")


def fused_name(multiply: str) -> str:
    """The instruction that a multiply and an add make, or nothing."""
    found = PRODUCT.fullmatch(multiply)
    return "" if not found else f"fma.rn{found[1]}" if found[1] else f"mad{found[2]}"


def with_fused(kernel: PtxFunction, op: str) -> PtxFunction:
    """Each pair that would make `op` becomes one. Whether ptxas did so is for the machine code to show."""
    code = list(kernel.listing.instructions)
    products = [at for at, i in enumerate(code) if same_instruction(op, fused_name(i.opcode)) and not i.guard]
    if not products:
        return kernel
    targets = {instruction.target for instruction in code}
    users = defaultdict(list)
    for at, instruction in enumerate(code):
        for place in instruction.reads:
            users[place].append(at)
    for at in products:
        multiply = code[at]
        later = next((user for user in users[multiply.results[0]] if user > at), None)
        if later is None or not _adds_to(code[later], multiply):
            continue
        between = code[at + 1 : later]
        if targets.isdisjoint(range(at + 1, later + 1)) and all(
            i.flow == "next" and i.role != "clock" and i.writes.isdisjoint(multiply.writes) for i in between
        ):
            # The multiply stays as a copy, so that the chain still runs through it and no branch moves.
            code[at] = replace(multiply, opcode="product", role="move")
            addends = [source for source in code[later].sources if source != multiply.results[0]]
            sources = (*multiply.sources, *(addends or multiply.results))
            code[later] = replace(code[later], opcode=op, sources=sources)
    return replace(kernel, listing=replace(kernel.listing, instructions=tuple(code)))


def _adds_to(user: Instruction, multiply: Instruction) -> bool:
    suffix = multiply.opcode.removeprefix("mul").removeprefix(".lo")
    return user.opcode in (f"add{suffix}", f"sub{suffix}")
