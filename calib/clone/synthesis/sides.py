"""The code and the data are fitted alike. This is how they differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calib.clone.synthesis.branches import simple_of
from calib.clone.synthesis.descent import Aim
from calib.clone.synthesis.designs import FLOOR, Design, Vector
from calib.clone.synthesis.footprints import Backdrop
from calib.clone.synthesis.walks import DATA_TILE, LINE, Walk
from calib.core.causes import Phase

CODE_TILE, LONGEST_CODE_TILE = 32, 1024
# Instructions, with the least padding. A jump to other code takes the time of many.
VISIT, JUMP, LINE_OF_CODE, ACCESS, MISPREDICT = 16, 40, 4, 4, 10
AFFORDABLE_CODE, AFFORDABLE_DATA = 520, 400  # of a thousand instructions
EASY_IPC = 1.5  # a faster program has time for fewer


@dataclass
class Side:
    """A visit takes `tile` lines or so. The walks should take no more than `affordable` instructions."""

    name: str
    tile: int
    backdrop: Backdrop
    affordable: float

    @property
    def is_code(self) -> bool:
        return self.name == "code"

    def costs(self, walks: Sequence[Walk]) -> Vector:
        """Instructions for each line that is visited."""
        visited = np.array([each.visited for each in walks])
        return np.asarray(
            (VISIT + (JUMP + LINE_OF_CODE * visited if self.is_code else ACCESS * DATA_TILE)) / visited
        )

    def aim(self, designs: Sequence[Design], misses: Vector, surprise: Vector, among: Sequence[Walk]) -> Aim:
        most = max(min(self.affordable, 10 * ACCESS * (misses.max() + 1)), 2 * ACCESS * misses[0])
        weights, floors = np.array([[each.weight for each in designs]]), np.full((1, len(misses)), FLOOR)
        return Aim(
            misses[None],
            surprise[None],
            floors,
            weights,
            self.costs(among) / most,
            np.ones(len(among), dtype=bool),
        )


def sides_of(whole: Phase, ipc: float, tick: float) -> tuple[Side, Side]:
    """Each visit to code is likely to be mispredicted, so where the original seldom is, they are long."""
    lines, left = whole.reuse("code", LINE).at_distance(96), 1000 - MISPREDICT * simple_of(whole.branches)
    # Lines of code take the place of padding, at little cost in time.
    usual = AFFORDABLE_CODE, AFFORDABLE_DATA * min(1, EASY_IPC / ipc) ** 0.4
    for_code, for_data = (max(100, min(each, 0.6 * left)) for each in usual)
    tile = np.clip(3 * lines / max(1e-3, simple_of(whole.branches)), CODE_TILE, LONGEST_CODE_TILE)
    return (
        Side("code", int(tile) // 8 * 8, Backdrop((4, 2), (80, 3), (450, 30), 0, tick), for_code),
        Side("data", DATA_TILE, Backdrop((6, 3), (24, 3), (300, 16), 1, tick), for_data),
    )
