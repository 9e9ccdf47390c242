"""The Semantics of PTX: what its integer instructions compute. Any other gives an unknown value."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from calib.core.listing import Instruction, Listing
from calib.core.meaning import ELECTED, JOINS, ORDERS, Meaning, Operand, if_uniform, mask, signed
from calib.isas.sass.table import WARP as WARP

UNSIGNED_ORDERS = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
SUMS = ("mov", "add", "sub", "neg", "cvt", "ld")


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


ARITHMETIC: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("mov", "cvt", "ld"), lambda a: a),
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "neg": lambda a: -a,
    "mul": lambda a, b: a * b,
    "mad": lambda a, b, c: a * b + c,
    "div": _quotient,
    "rem": lambda a, b: a - b * _quotient(a, b),
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "not": lambda a: ~a,
    "shl": lambda a, b: a << min(b & mask(32), 64),
    "shr": lambda a, b: a >> min(b & mask(32), 64),
    "bfe": lambda a, at, length: a >> (at & 255) & mask(length & 255),
    "selp": lambda a, b, first: a if first else b,
    "min": min,
    "max": max,
    "abs": abs,
}


def conditions(instruction: Instruction) -> list[Operand]:
    return [_operand(instruction.guard)] if instruction.guard else []


def descriptors(instruction: Instruction) -> list[str]:
    """A descriptor is checked in the machine code alone."""
    return []


def launch_places(listing: Listing) -> Mapping[str, str]:
    vectors = {"threadIdx": "%tid", "blockDim": "%ntid", "blockIdx": "%ctaid", "gridDim": "%nctaid"}
    places = {f"{name}.{axis}": f"{register}.{axis}" for name, register in vectors.items() for axis in "xyz"}
    return places | {"lane": "%laneid"}


def _operand(text: str, bits: int = 64) -> Operand:
    if literal := re.fullmatch(r"(-?(?:0[xX][0-9a-fA-F]+|[1-9]\d*|0))U?", text):
        return Operand(constant=int(literal[1], 0) & mask(bits))
    return Operand((text.strip("![]"),), prefix="!" if text.startswith("!") else "")


@lru_cache(maxsize=1 << 14)
def meaning(instruction: Instruction) -> Meaning | None:
    mnemonic, *words = instruction.opcode.split(".")
    results = [name for result in instruction.results for name in result.split("|")]
    types = [word for word in words if re.fullmatch(r"[bsu]\d+|pred", word)]
    options = [word for word in words if word not in types]
    if mnemonic == "elect":
        return Meaning([Operand((ELECTED,))], results[1:], lambda chosen: [chosen])
    if not types or not results or "{" in instruction.text:
        return None
    inputs = [_operand(source, _bits(types[-1])) for source in instruction.sources]
    if mnemonic == "shfl":
        return Meaning(inputs[:1], results[:1], lambda a: [a], across=if_uniform)
    if mnemonic == "setp":
        return _compare(inputs, results, options, types[0])
    plain = options in ([], ["lo"], ["wide"]) or (mnemonic, options) == ("mul", ["hi"])
    if mnemonic not in ARITHMETIC or not (options[:1] == ["param"] if mnemonic == "ld" else plain):
        return None
    if (mnemonic, types[0][0]) == ("bfe", "s") or (mnemonic, options) == ("mad", ["wide"]):
        return None
    bits = _bits(types[0]) * (2 if "wide" in options else 1)

    def compute(*values: int) -> list[int]:
        value = ARITHMETIC[mnemonic](*(_number(each, types[-1]) for each in values))
        value = (value >> bits if "hi" in options else value) & mask(64 if mnemonic == "ld" else bits)
        return [bool(value) if bits == 1 else value]

    return Meaning(inputs, results, compute, "sum" if mnemonic in SUMS and bits >= 32 else "other")


def _compare(inputs: Sequence[Operand], results: list[str], options: list[str], kind: str) -> Meaning | None:
    order = ORDERS.get(UNSIGNED_ORDERS.get(options[0], options[0]))
    join = JOINS.get(options[-1], JOINS["and"])
    if order is None:
        return None

    def compute(a: int, b: int, other: bool = True) -> list[int]:
        holds = order(_number(a, kind), _number(b, kind))
        return [join(holds, other), join(not holds, other)]

    return Meaning(inputs, results, compute, "comparison" if _bits(kind) >= 32 else "other")


def _bits(kind: str) -> int:
    return 1 if kind == "pred" else int(kind[1:])


def _number(value: int, kind: str) -> int:
    return signed(value, _bits(kind)) if kind[0] == "s" else value & mask(_bits(kind))
