"""Spells one RISC-V instruction. A compressed one is spelt as the instruction that it stands for."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from capstone import Cs


def _numbered(prefix: str, numbers: range) -> list[str]:
    return [f"{prefix}{number}" for number in numbers]


# The calling convention's names, in the order of the registers' numbers.
_FROM_10 = [*_numbered("a", range(8)), *_numbered("s", range(2, 12))]
INTEGERS = ["zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", *_FROM_10, "t3", "t4", "t5", "t6"]
REALS = [f"f{name}" for name in (*_numbered("t", range(8)), "s0", "s1", *_FROM_10, "t8", "t9", "t10", "t11")]
# The compressed instructions whose destination is their first source too.
TWO_ADDRESS = re.compile(r"(add|sub|addi)w?|and|or|xor|andi|s(ll|rl|ra)i")


def _vector(funct3: int, **funct6: int) -> dict[int, str]:
    """Unmasked, on two vectors."""
    return {bits << 26 | 1 << 25 | funct3 << 12 | 0x57: f"{name}.vv" for name, bits in funct6.items()}


# What Capstone 5 lacks: the bits that tell an instruction, its operands, and the opcodes by those bits.
# They are from the unprivileged specification's chapters on "V" and "B", and are tested against GNU as.
EXTENSIONS = (
    (0xFE00707F, "v{d}, v{s2}, v{s1}", _vector(0, vadd=0, vsub=2, vminu=4, vmin=5, vmaxu=6, vmax=7)),
    (0xFE00707F, "v{d}, v{s2}, v{s1}", _vector(0, vand=9, vor=10, vxor=11, vsll=37, vsrl=40, vsra=41)),
    (0xFE00707F, "v{d}, v{s2}, v{s1}", _vector(1, vfadd=0, vfsub=2, vfmin=4, vfmax=6, vfdiv=32, vfmul=36)),
    (0xFE00707F, "v{d}, v{s2}, v{s1}", _vector(2, vdivu=32, vdiv=33, vmulhu=36, vmul=37, vmulh=39)),
    (0xFE00707F, "v{d}, v{s1}, v{s2}", _vector(1, vfmadd=40, vfmacc=44) | _vector(2, vmadd=41, vmacc=45)),
    (0xFE0FF07F, "v{d}, v{s2}", {0x4E001057: "vfsqrt.v", 0x4E021057: "vfrsqrt7.v", 0x4E029057: "vfrec7.v"}),
    (0xFFF0707F, "v{d}, ({x1})", {0x02807007: "vl1re64.v", 0x02007007: "vle64.v"}),
    (0xFFF0707F, "v{d}, ({x1})", {0x02800027: "vs1r.v", 0x02007027: "vse64.v"}),
    (0xF000707F, "{xd}, {x1}, {vtype}", {0x7057: "vsetvli"}),
    (0xFE00707F, "{xd}, {x1}, {x2}", {0x20002033: "sh1add", 0x20004033: "sh2add", 0x20006033: "sh3add"}),
    (0xFE00707F, "{xd}, {x1}, {x2}", {0x40007033: "andn", 0x40006033: "orn", 0x40004033: "xnor"}),
    (0xFE00707F, "{xd}, {x1}, {x2}", {0x0A004033: "min", 0x0A005033: "minu", 0x60001033: "rol"}),
    (0xFE00707F, "{xd}, {x1}, {x2}", {0x0A006033: "max", 0x0A007033: "maxu", 0x60005033: "ror"}),
    (0xFFF0707F, "{xd}, {x1}", {0x60001013: "clz", 0x60101013: "ctz", 0x60201013: "cpop"}),
    (0xFFF0707F, "{xd}, {x1}", {0x6B805013: "rev8", 0x28705013: "orc.b"}),
)


def spell(code: bytes) -> tuple[str, str]:
    """The opcode and the operands. A branch's target is relative to the branch."""
    word = int.from_bytes(code, "little")
    for mask, operands, opcodes in EXTENSIONS:
        if word & mask in opcodes:
            d, s1, s2 = word >> 7 & 31, word >> 15 & 31, word >> 20 & 31
            integers = {"xd": INTEGERS[d], "x1": INTEGERS[s1], "x2": INTEGERS[s2]}
            return opcodes[word & mask], operands.format(d=d, s1=s1, s2=s2, vtype=_vtype(word), **integers)
    for _, _, opcode, operands in _engine().disasm_lite(code, 0):
        numbered = re.sub(r"\bf[tsa]\d+", lambda name: f"f{REALS.index(name[0])}", operands)
        return _expanded(opcode[2:], numbered) if opcode.startswith("c.") else (opcode, numbered)
    return ".insn", f"{word:#x}"


def _expanded(opcode: str, operands: str) -> tuple[str, str]:
    first, _, rest = operands.partition(", ")
    opcode = re.sub(r"(16)?sp$|4spn$", "", opcode)
    if opcode == "li":
        return "addi", f"{first}, zero, {rest}"
    if (opcode, operands) == ("jr", "ra"):
        return "ret", ""
    return opcode, f"{first}, {operands}" if TWO_ADDRESS.fullmatch(opcode) and "," not in rest else operands


def _vtype(word: int) -> str:
    grouping = ("m1", "m2", "m4", "m8", "reserved", "mf8", "mf4", "mf2")[word >> 20 & 7]
    return f"e{8 << (word >> 23 & 7)}, {grouping}, t{'ua'[word >> 26 & 1]}, m{'ua'[word >> 27 & 1]}"


@cache
def _engine() -> "Cs":
    import capstone

    return capstone.Cs(capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV64 | capstone.CS_MODE_RISCVC)
