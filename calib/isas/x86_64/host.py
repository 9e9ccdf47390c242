"""What Linux tells of an x86-64 core."""

from collections.abc import Collection
from pathlib import Path


def features(line: str) -> str:
    return line


def scalable_bytes(root: Path, features: Collection[str]) -> int:
    return 0
