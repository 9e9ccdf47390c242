"""How long a clone runs, and how finely its parts take turns. Times are in thousands of instructions."""

from collections.abc import Sequence

import numpy as np

from calib.clone.synthesis.branches import simple_of
from calib.clone.synthesis.designs import FLOOR, LARGEST, Vector
from calib.clone.synthesis.footprints import Clock
from calib.clone.synthesis.walks import DATA_TILE, LINE, Walk
from calib.core.causes import PAGE, Phase
from calib.core.profile import Geometry

SHORTEST, USUAL, LONGEST = 1_000_000, 200_000_000, 6_400_000_000  # instructions
SHORTEST_TICK, USUAL_TICK, LONGEST_TICK = 20, 80, 1000
TICK_INSTRUCTIONS, TICK_MISPREDICTS = 400, 12
CYCLES_FOR_A_PAGE = 12_000
LONGEST_TAPE, SHORTEST_TAPE = 8192, 256


def length_of(whole: Phase, geometry: Geometry, ipc: float) -> int:
    """In a run much shorter than the original's, the first touches alone would be too many misses.

    Getting its pages from the kernel should be a small part of its time, too.
    """
    most, length = min(LONGEST, max(SHORTEST, whole.instructions)), USUAL

    def too_many(line: int, capacity: float) -> bool:
        reuses = [whole.reuse(side, line) for side in ("code", "data")]
        touched = sum(Clock(each).lines_in(length / 1000) for each in reuses)
        missed = sum(each.at_distance(capacity) for each in reuses)
        return bool(1000 * touched / length > 1.01 * missed + FLOOR / 4)

    def too_brief() -> bool:
        pages = min(LARGEST["data"] / PAGE, Clock(whole.reuse("data", PAGE)).lines_in(length / 1000))
        return length / ipc < CYCLES_FOR_A_PAGE * pages

    last_level = max(geometry.llc.size, 32 << 20) / LINE
    while length < most and (too_many(LINE, last_level) or too_many(PAGE, 2048) or too_brief()):
        length *= 2
    return min(length, most)


def tick_of(phases: Sequence[Phase], lengths: Vector) -> float:
    """Each tick costs some mispredictions, which a very regular program has no room for."""
    simple = lengths @ [simple_of(each.branches) for each in phases] / lengths.sum()
    wanted = np.clip(3 * TICK_MISPREDICTS / max(1e-3, simple), USUAL_TICK, LONGEST_TICK)
    return float(round(max(SHORTEST_TICK, min(wanted, lengths.min() / 12))))


def tape_length(walks: Sequence[Walk], rates: Vector, length: float) -> int:
    """Long enough that one visit is a small part of the rarest misses, and short enough to come round."""
    visits = float(rates @ [1 / each.visited for each in walks])
    period = np.mean([each.visited for each in walks if not each.shape.rivals] or [DATA_TILE]) * 10 / FLOOR
    return int(np.clip(visits * min(period, length), SHORTEST_TAPE, LONGEST_TAPE))
