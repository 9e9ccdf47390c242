"""A finished clone, as the cloner hands it over."""

from collections.abc import Sequence
from dataclasses import dataclass

from calib.core.profile import Profile


@dataclass(frozen=True)
class Part:
    """`phase` counts from 0, and `size` is in bytes. `share` is of the whole clone's instructions."""

    phase: int
    kind: str
    size: int
    title: str
    share: float


@dataclass(frozen=True)
class Clone:
    """`original` is the profile as it was given, with nothing assumed.

    `got` is the finished program's own, measured afresh with the original's caches, and cut at its phases.
    """

    source: str
    makefile: str
    parts: Sequence[Part]
    original: Profile
    got: Profile
    log: Sequence[str] = ()
    notes: Sequence[str] = ()
