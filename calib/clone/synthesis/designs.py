"""The caches and TLBs whose misses a clone's walks are fitted to, and how much each matters."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from calib.clone.synthesis.walks import LINE
from calib.core.causes import DISTANCES, LINES, PAGE, SET_LINES, Phase, set_counts
from calib.core.profile import Cache, Geometry
from calib.core.sweep import KIB, MIB

Vector = NDArray[np.float64]
WAYS = {1: 0.25, 2: 1, 4: 1, 8: 1.2, 12: 0.4, 16: 0.8}
OF_A_LINE = {32: 0.4, 64: 1.6, 128: 1, 256: 0.5, 1024: 0.2, PAGE: 1.3, 16384: 0.3}
SMALLEST_CACHE, SMALLEST_TLB = 8 * KIB, 16
LARGEST = {"code": 8 * MIB, "data": 512 * MIB}
OWN, COUNTED, NEIGHBOUR = 8, 5, 4.5  # a neighbour differs from the profiled design in its ways or its line
FLOOR = 0.02  # misses in a thousand, below which a difference is weighed and not a ratio


@dataclass(frozen=True)
class Design:
    """`count` names the exact count that stands for it, if there is one."""

    line: int
    sets: int
    ways: int
    weight: float
    count: str = ""


def designs_for(side: str, geometry: Geometry, whole: Phase, counted: Sequence[Geometry]) -> list[Design]:
    """Where the causes are assumed, what was really `counted` weighs more."""
    level = "l1i" if side == "code" else "l1d"
    own: Cache = getattr(geometry, level)
    designs = [_own(own, f"{level}_mpki")] + [_own(geometry.llc, "llc_mpki")] * (side == "data")
    others = {getattr(each, name) for each in counted for name in (level, *["llc"] * (side == "data"))}
    designs += [replace(_own(each, ""), weight=COUNTED) for each in sorted(others, key=astuple)]
    for line in LINES:
        reuse = whole.reuse(side, line)
        least = max(SMALLEST_TLB, SMALLEST_CACHE // line)
        shapes = {(1, each): 0.6 for each in DISTANCES[: len(reuse.beyond) + 5 : 1 if line == LINE else 2]}
        shapes |= {(1, each): 0.6 for each in DISTANCES[::8] if each * line <= 4 * LARGEST[side]}
        if line in SET_LINES and reuse.sets:
            shapes |= {(sets, ways): weight for sets in set_counts(line) for ways, weight in WAYS.items()}
        designs += [
            Design(line, sets, ways, weight * _worth(line, sets, ways, least, own))
            for (sets, ways), weight in shapes.items()
            if sets * ways >= least and not (line == PAGE and ways < 4 and sets > 32)
        ]
    return designs


def _worth(line: int, sets: int, ways: int, least: int, own: Cache) -> float:
    """The smallest designs are rare, and cost the most instructions to match."""
    if sets * ways * line == own.size and sets > 1 and line < PAGE and (ways == own.ways or line == own.line):
        return NEIGHBOUR
    smallness = 0.2 if sets * ways < 2 * SMALLEST_TLB else 0.6 if sets * ways < 2 * least else 1
    return OF_A_LINE[line] * smallness * (0.25 if line == PAGE and ways < 4 else 1)


def misses_in(phase: Phase, side: str, designs: list[Design]) -> Vector:
    """The last level holds code too, and the data makes up what the code does not miss there."""
    found = []
    for each in designs:
        reuse = phase.reuse(side, each.line)
        rate = phase.counts.get(each.count, reuse.misses(each.sets, each.ways))
        if each.count == "llc_mpki" and each.count in phase.counts:
            rate = max(0, (rate or 0) - phase.reuse("code", each.line).at_distance(each.sets * each.ways))
        found.append(reuse.at_distance(each.sets * each.ways) if rate is None else rate)
    return np.array(found, dtype=float)


def within_memory(design: Design, side: str, length: float) -> float:
    """The most misses that it can have, if the clone is to fit in LARGEST."""
    holds_all = design.sets * design.ways * design.line >= LARGEST[side]
    return LARGEST[side] / design.line / length if holds_all else np.inf


def _own(cache: Cache, count: str) -> Design:
    line = min(LINES, key=lambda each: abs(each - cache.line))
    return Design(line, max(1, cache.size // (cache.ways * line)), cache.ways, OWN, count)
