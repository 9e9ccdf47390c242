"""A matrix instruction's operands as bits: its ones, and the descriptors that name its tiles and types.

The fields are those of the PTX manual's sections on wgmma and tcgen05.
"""

from dataclasses import dataclass
from typing import NamedTuple

from calib.isas.sass.ptx_forms import Form

ROW_BYTES = 128  # of a tile in shared memory: the span of the widest swizzle
SWIZZLED_ROWS = 8


class Input(NamedTuple):
    """`code` is the type's number in a tcgen05 instruction descriptor."""

    bits: int
    one: int
    code: int = 0


class Sum(NamedTuple):
    """An accumulator of `bits` bits, held in a `c_type`, that counts exactly up to 2 ** `precision`."""

    bits: int
    precision: int
    c_type: str
    constraint: str
    code: int = 0


INPUTS = {
    "f64": Input(64, 0x3FF << 52),
    "tf32": Input(32, 0x3F800000, 2),
    "f16": Input(16, 0x3C00, 0),
    "bf16": Input(16, 0x3F80, 1),
    "s8": Input(8, 1, 1),
    "u8": Input(8, 1, 0),
    "s4": Input(4, 1),
    "u4": Input(4, 1),
    "e4m3": Input(8, 0x38, 0),
    "e5m2": Input(8, 0x3C, 1),
    "e3m2": Input(6, 0x0C, 4),
    "e2m1": Input(4, 0x2, 1),  # its code in the fp4 kinds; the 8-bit kinds call it 5
}
SCALES = {"ue4m3": Input(8, 0x38, 0), "ue8m0": Input(8, 0x7F, 1)}
SUMS = {
    "f16": Sum(16, 11, "unsigned", "r", 0),
    "f32": Sum(32, 23, "float", "f", 1),
    "s32": Sum(32, 30, "int", "r", 2),
    "f64": Sum(64, 53, "double", "d"),
}
NARROW_PRECISION = 12  # Ada and Hopper keep about 14 bits of an fp32 sum of fp8 products


@dataclass(frozen=True)
class Mma:
    """D (m by n) += A (m by k) x B (k by n), with PTX's names for the types."""

    m: int
    n: int
    k: int
    inputs: str
    sums: str
    scales: str = ""

    @classmethod
    def of(cls, form: Form) -> "Mma":
        m, n, k = form.holes["shape"]
        return cls(m, n, k, form.holes["inputs"], form.holes["sums"], form.holes.get("scales", ""))

    @property
    def macs(self) -> int:
        return self.m * self.n * self.k

    @property
    def sum(self) -> Sum:
        return SUMS[self.sums]

    @property
    def exact_sum(self) -> int:
        """How many products of one an accumulator can take before it may drop any."""
        narrow = INPUTS[self.inputs].bits <= 8 and self.sums == "f32"
        return 1 << (NARROW_PRECISION if narrow else self.sum.precision)

    @property
    def register_bits(self) -> int:
        """What an element of A or B takes in a register, where an fp6 has a byte to itself."""
        bits = INPUTS[self.inputs].bits
        return 8 if bits == 6 else bits

    @property
    def ones_in_register(self) -> int:
        return _repeat(INPUTS[self.inputs].one, self.register_bits, 32 // self.register_bits)

    @property
    def ones_in_memory(self) -> tuple[int, ...]:
        """16 bytes of a tile, as four words. Sixteen fp6 are packed into the first 12 of them."""
        bits, one, _ = INPUTS[self.inputs]
        packed = _repeat(one, bits, 128 // self.register_bits)
        return tuple(packed >> shift & 0xFFFFFFFF for shift in range(0, 128, 32))

    @property
    def unit_scales(self) -> int:
        return _repeat(SCALES[self.scales].one, 8, 4)

    @property
    def tile_bytes(self) -> int:
        return (self.m + self.n) * ROW_BYTES

    @property
    def instruction_descriptor(self) -> int:
        """For tcgen05.mma: dense, K-major, not negated, and with the first scale factors of each column."""
        code = INPUTS[self.inputs].code
        common = code << 7 | code << 10 | self.n // 8 << 17 | self.m // 16 << 24
        if self.scales:
            return common | SCALES[self.scales].code << 23 | (self.k == 96) << 31
        return common | self.sum.code << 4


def tile_layout(family: str) -> int:
    """The matrix descriptor of a K-major tile with the 128-byte swizzle, but for its start address."""
    unused_leading_offset, stride = 1, SWIZZLED_ROWS * ROW_BYTES // 16
    swizzle = {"wgmma": 1 << 62, "tcgen05": 2 << 61 | 1 << 46}[family]  # bit 46 is tcgen05's version
    return unused_leading_offset << 16 | stride << 32 | swizzle


def _repeat(element: int, bits: int, count: int) -> int:
    return sum(element << bits * place for place in range(count))
