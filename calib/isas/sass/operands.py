"""Which registers a SASS instruction reads and writes."""

import re
from collections.abc import Sequence
from functools import cache

from calib.isas.sass.table import results_rule, role_of, spans_of

PREDICATE = re.compile(r"!?U?P(\d|T)")
REGISTER = re.compile(r"(?<![\w.])(U?[RP])(\d+)((?:\.\w+)*)")
ALL_PREDICATES = tuple(f"P{n}" for n in range(7))
MEMORY_ROLES = ("spill", "constant", "shared", "global")
ELEMENT_BITS = {"HMMA": 16, "QMMA": 8, "OMMA": 4, "IMMA": 8, "BMMA": 1, "DMMA": 64}
WARP_BITS = 32 * 32  # what one register holds across a warp


def count_results(opcode: str, operands: Sequence[str]) -> int:
    rule = results_rule(opcode)
    if rule == "none" or not operands or "[" in operands[0]:
        return 0
    if rule:
        flags = _leading_predicates(operands)
        return {"two": 2, "all_but_last": len(operands) - 1, "flagged": flags + 1}[rule]
    return 1 if PREDICATE.fullmatch(operands[0]) else 1 + _leading_predicates(operands[1:])


def _leading_predicates(operands: Sequence[str]) -> int:
    return next((n for n, operand in enumerate(operands) if not PREDICATE.fullmatch(operand)), len(operands))


def registers_by_operand(opcode: str, operands: Sequence[str]) -> list[tuple[str, ...]]:
    spans, position, found = operand_spans(opcode), 0, []
    for operand in operands:
        found.append(_registers(operand, 1 if "[" in operand else spans[min(position, len(spans) - 1)]))
        position += not PREDICATE.fullmatch(operand)
    return found


@cache
def _registers(operand: str, span: int) -> tuple[str, ...]:
    if operand == "PR":
        return ALL_PREDICATES
    names: list[str] = []
    for bank, number, suffix in REGISTER.findall(operand):
        count = 2 if ".64" in suffix or "x2" in suffix else span
        if f"gdesc[{bank}{number}]" in operand:
            count = 2
        names += (f"{bank}{int(number) + n}" for n in range(1 if bank.endswith("P") else count))
    return tuple(names)


@cache
def operand_spans(opcode: str) -> tuple[int, ...]:
    base, *modifiers = opcode.split(".")
    role = role_of(opcode).name
    if role in ("matrix", "tensor"):
        return _matrix_spans(base, modifiers)
    if base in ("LDSM", "STSM"):
        return (int(modifiers[-1]) if modifiers[-1:] in (["2"], ["4"]) else 1,)
    if base in ("LDTM", "STTM"):
        repeats = next((int(m[1:]) for m in modifiers if re.fullmatch(r"x\d+", m)), 1)
        return (repeats * (4 if "256bit" in opcode else 2 if "128bit" in opcode else 1),)
    if role in MEMORY_ROLES or base == "SYNCS":
        bits = next((m[-3:] for m in modifiers if re.fullmatch(r"[SUF]?64|128|256", m)), "")
        return (4 if bits in ("128", "256") else 2 if bits else 1,)
    return spans_of(opcode) or (1,)


def _matrix_spans(base: str, modifiers: Sequence[str]) -> tuple[int, ...]:
    """Those of D, A, B and C, from the shape and the types."""
    shapes = (re.fullmatch(r"(\d+)x(\d+)x(\d+)|(16|8)(8)(\d+)", modifier) for modifier in modifiers)
    shape = next(filter(None, shapes), None)
    if shape is None:
        return (1,)
    m, n, k = (int(figure) for figure in shape.groups() if figure)
    total_bits = 64 if base == "DMMA" else 16 if "F16" in modifiers and "F32" not in modifiers else 32
    if base.endswith("GMMA"):  # four warps share the tile, and A is four registers or a descriptor
        return (m * n * total_bits // (4 * WARP_BITS), 4, m * n * total_bits // (4 * WARP_BITS))
    bits = 32 if "TF32" in modifiers else 4 if {"S4", "U4"} & {*modifiers} else ELEMENT_BITS.get(base, 16)
    a_bits = m * k * bits // (2 if "SP" in modifiers else 1)
    sizes = (m * n * total_bits, a_bits, n * k * bits, m * n * total_bits, 0)
    return tuple(max(1, size // WARP_BITS) for size in sizes)
