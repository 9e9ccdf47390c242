"""What Linux tells of an AArch64 core."""

import ctypes
from collections.abc import Collection
from pathlib import Path

PR_SVE_GET_VL = 51


def features(line: str) -> str:
    return line


def scalable_bytes(root: Path, features: Collection[str]) -> int:
    """A container may hide the file, and the kernel is then asked. Without SVE, the answer is not used."""
    try:
        return int((root / "proc/sys/abi/sve_default_vector_length").read_bytes())
    except (OSError, ValueError):
        return max(16, int(ctypes.CDLL(None).prctl(PR_SVE_GET_VL, 0, 0, 0, 0))) & 0xFFFF
