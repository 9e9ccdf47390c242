"""Solves for channels, L2 slices, sets and ways that make an L2's exact size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from calib.simulators.accelsim.configuration import is_power_of_two
from calib.simulators.accelsim.rules_memory import IPOLY, IPOLY_SIZES, LINE, LINEAR, XOR
from calib.simulators.settings import nearest_whole

MOST_CHANNELS = 256
SLICES_PER_CHANNEL = (2, 4, 1, 8)
USUAL_WAYS, FEWEST_WAYS, MANY_WAYS, MOST_WAYS = 16, 8, 32, 4096


@dataclass(frozen=True)
class Geometry:
    channels: int
    slices_per_channel: int
    sets: int
    ways: int

    @property
    def slices(self) -> int:
        return self.channels * self.slices_per_channel

    @property
    def size(self) -> int:
        return self.slices * self.sets * self.ways * LINE

    @property
    def indexing(self) -> int:
        """The best hash that loads every slice alike."""
        if not is_power_of_two(self.channels):
            return LINEAR
        return IPOLY if self.slices in IPOLY_SIZES else XOR


@dataclass(frozen=True)
class Aim:
    """`channels` is what the bus is wide enough for, and `slices` what the L2's bandwidth needs.

    Fewer than `fewest_slices` could not pass on what DRAM delivers.
    """

    size: float
    channels: float
    slices: float
    fewest_slices: float


def solve(aim: Aim, channels: int | None = None, slices_per_channel: int | None = None) -> Geometry:
    """The size is exact wherever a geometry has it. The DRAM clock can make up for other channel counts."""
    counts = [channels] if channels else range(1, MOST_CHANNELS + 1)
    splits = [slices_per_channel] if slices_per_channel else SLICES_PER_CHANNEL
    shapes = [shape for count in counts for split in splits for shape in _shapes(aim.size, count, split)]
    return min(shapes, key=lambda shape: _cost(shape, aim))


def _shapes(size: float, channels: int, slices_per_channel: int) -> Iterator[Geometry]:
    """The nearest shape with ordinary ways, and the exact one however many ways it takes."""
    lines = size / (LINE * channels * slices_per_channel)
    sets = 1 << max(0, math.floor(math.log2(lines / USUAL_WAYS)))
    yield Geometry(channels, slices_per_channel, sets, max(1, nearest_whole(lines / sets)))
    if lines.is_integer():
        sets = math.gcd(sets, int(lines))
        if lines / sets <= MOST_WAYS:
            yield Geometry(channels, slices_per_channel, sets, int(lines) // sets)


def _cost(shape: Geometry, aim: Aim) -> tuple[bool, float]:
    """The distance from each aim, in doublings. Too few slices cost much, as they would throttle DRAM."""
    channels = abs(math.log2(shape.channels / aim.channels))
    slices = abs(math.log2(shape.slices / aim.slices))
    starved = max(0, math.log2(aim.fewest_slices / shape.slices))
    ways = max(0, math.log2(shape.ways / MANY_WAYS), math.log2(FEWEST_WAYS / shape.ways))
    size = abs(math.log2(shape.size / aim.size))
    return shape.size != aim.size, 2 * channels + slices + 8 * starved + ways + 50 * size
