"""Tells when two spellings name one PTX instruction, as an intrinsic's and its user's may."""

import re
from functools import cache

PTX_SPELLING = re.compile(r"[a-z][a-z0-9_]*(\.\w+(::\w+)*)*", re.ASCII)
SASS_SPELLING = re.compile(r"[A-Z][A-Z0-9_]*(\.\w+)*", re.ASCII)
IMPLIED = {"sync", "aligned", "weak", "cta", "uni"}
TYPE = re.compile(r"(?:[bsuf]|bf|tf)\d+(?:x\d)?|u?e\dm\d(?:x\d)?|pred")
UNTYPED = ("ld", "ldu", "st", "mov", "selp", "shfl", "and", "or", "xor", "not", "shl")
SYNONYMS = {"barrier": "bar"}
SCALES = {"block16": "scale_vec::4X"}
ACCESS = re.compile(r"ca|cg|cs|lu|cv|nc|wb|wt|volatile|relaxed|acquire|gpu|sys|global|L[12]::.*")
VARIANTS = (
    (r"(?<=\.m64n)(64|96|128|192)k", "256k"),
    (r"\.e5m2\b", ".e4m3"),
    (r"\.e2m3\b", ".e3m2"),
    (r"^(mma\..*)\.kind::f8f6f4", r"\1"),
    (r"^(shfl\.sync)\.\w+", r"\1.bfly"),
    (r"(\.approx)\.ftz", r"\1"),
)


def is_machine_opcode(op: str) -> bool:
    return SASS_SPELLING.fullmatch(op) is not None


@cache
def same_instruction(one: str, other: str) -> bool:
    return _canonical(one) == _canonical(other)


@cache
def same_but_for_caching(one: str, other: str) -> bool:
    """Which cache a load may hit shows in its machine code, so the spelling need not settle that."""
    first, second = _canonical(one), _canonical(other)
    if first[0] not in ("ld", "st", "atom", "red"):
        return first == second
    return first[:2] == second[:2] and all(map(ACCESS.fullmatch, first[2] ^ second[2]))


def same_operation(one: str, other: str) -> bool:
    """But for a wgmma's width, a matrix input's format, a shuffle's pattern or an approximation's .ftz."""

    def general(op: str) -> str:
        for pattern, replacement in VARIANTS:
            op = re.sub(pattern, replacement, op)
        return op

    return same_instruction(general(one), general(other))


def mac_count(op: str) -> int:
    """The multiply-adds of a matrix instruction for each warp that runs it, and 0 for any other.

    Four warps share a wgmma's tile. tcgen05.mma has its shape in a descriptor, and so gives 0.
    """
    shape = re.search(r"\.m(\d+)n(\d+)k(\d+)\b", op)
    if not shape or not op.startswith(("mma.", "wmma.mma.", "wgmma.mma_async.")):
        return 0
    macs = int(shape[1]) * int(shape[2]) * int(shape[3])
    if op.startswith("mma.") and shape[0] == ".m8n8k4" and ".f16" in op:
        return 4 * macs  # each quarter of the warp has a product of its own
    return macs // 4 if op.startswith("wgmma") else macs


@cache
def _canonical(op: str) -> tuple[str, tuple[str, ...], frozenset[str]]:
    """The mnemonic, the types in order, and the other modifiers."""
    mnemonic, *words = op.replace("::cta.", ".").removesuffix("::cta").split(".")
    mnemonic = SYNONYMS.get(mnemonic, mnemonic)
    types = [word for word in words if TYPE.fullmatch(word)]
    modifiers = {SCALES.get(word, word) for word in words if not TYPE.fullmatch(word)} - IMPLIED
    if "block32" in modifiers:
        modifiers ^= {"block32", "scale_vec::1X" if "kind::mxf8f6f4" in modifiers else "scale_vec::2X"}
    if mnemonic in ("add", "sub", "mul"):
        modifiers.discard("rn")
    if mnemonic in ("atom", "red"):
        modifiers -= {"relaxed", "gpu"}
    if mnemonic == "mad" and types in (["f32"], ["f64"]):
        mnemonic = "fma"
    if mnemonic in UNTYPED:
        types = [re.sub(r"^[suf]", "b", each) for each in types]
    elif mnemonic in ("add", "sub") or modifiers & {"lo", "add"}:
        types = [re.sub(r"^u", "s", each) for each in types]
    return mnemonic, tuple(types), frozenset(modifiers)
