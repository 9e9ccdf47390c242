"""The addresses of one launch, for a simulator that replays instructions and computes no values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

WARP = 32


@dataclass(frozen=True)
class Traffic:
    """`address(block, warp, n)` is lane 0's in a warp's nth access, and lanes are `lane_stride` bytes apart.

    The rest is the untimed set-up, in order. The host `copied` each (address, bytes), which leaves it in L2.
    An earlier kernel has `stored` 8 bytes at some addresses, and `loaded` others past L1.
    Each timed kernel starts with a `lap` of loads through L1.
    """

    address: Callable[[int, int, int], int]
    lane_stride: int = 0
    copied: Sequence[tuple[int, int]] = ()
    stored: Sequence[int] = ()
    loaded: Sequence[int] = ()
    lap: Sequence[int] = ()
