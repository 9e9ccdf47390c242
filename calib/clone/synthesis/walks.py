"""A walk goes round its own lines, a tile at each visit. Lengths are in lines."""

import math
from dataclasses import dataclass
from functools import cached_property

from calib.core.sweep import KIB
from calib.report.wording import amount

LINE, PAGE_LINES = 64, 64
DATA_TILE = 16
WIDEST_TILE = 512 * KIB // LINE  # what a tile's 16-bit offsets reach
CONFLICTS_SPAN = WIDEST_TILE + 16 * PAGE_LINES
LAPS_A_BURST, LINES_A_LOOP = 36, 128  # so that few of a conflict's accesses are first ones
DENSE_BURST = 4  # tiles, which make a page


@dataclass(frozen=True, order=True)
class Shape:
    """Runs of `run` lines, `pitch` apart.

    With `columns`, each pass takes another place within the pitch, until all have been used.
    With `rivals`, there are just that many runs, and the pitch is a power of two: they share their sets.
    Every other one is `stagger` bytes further on, so that they do not where lines are that short.
    """

    run: int
    pitch: int
    columns: int = 1
    rivals: int = 0
    stagger: int = 0

    @property
    def is_dense(self) -> bool:
        return self.run == self.pitch

    @property
    def first_page(self) -> int:
        """Conflicts share their pages. Each pitch starts on another, lest they crowd one set of a TLB."""
        return ((self.pitch + 1) // PAGE_LINES >> 1).bit_length()

    def place(self, line: int) -> int:
        return line // self.run * self.pitch + line % self.run + line % 2 * (self.stagger // LINE)


# A pitch is an odd number of runs, so that the runs fall evenly on the sets. Where it is about a page,
# it is at least four lines more, so that they do with long lines too.
PLAIN = (
    *(Shape(run, run * odd) for run, odd in ((1, 1), (1, 3), (2, 3), (4, 3), (1, 9), (2, 9), (8, 9))),
    *(Shape(run, pitch) for run, pitch in ((1, 69), (2, 70), (4, 68), (1, 325))),
)
IN_COLUMNS = (
    *(Shape(run, 4 * run, 4) for run in (1, 2)),
    *(Shape(*each) for each in ((1, 19, 16), (1, 69, 64), (2, 68, 32), (4, 68, 16), (1, 261, 256))),
)


def conflicts(own_ways: int) -> list[Shape]:
    """One rival more than each usual number of ways, at each size of a way.

    With a line taken off the pitch, they conflict in a TLB alone.
    """
    shapes = [
        Shape(1, pages * PAGE_LINES - 1, rivals=ways + 1) for ways in (2, 4, 8) for pages in (2, 4, 8, 16, 32)
    ]
    shapes += [
        Shape(run, 16 << power, rivals=ways + 1, stagger=stagger)
        for ways in sorted({1, 2, 4, 8, 16, min(own_ways, 16)})
        for power in range(9)
        for run, stagger in ((1, 0), (2, 0), (4, 0), (1, LINE // 2), (1, LINE))
        if ways % 2 == 0 or not stagger
    ]
    return [
        each for each in shapes if 64 - each.pitch < (each.rivals - 1) * each.pitch < WIDEST_TILE - each.run
    ]


@dataclass(frozen=True)
class Walk:
    """It has `tiles` of `tile` lines. A visit takes one `laps` times, and `burst` visits come together.

    `halves` is how many halves of each line it uses. One that is `endless` never comes round.
    """

    shape: Shape
    tile: int
    tiles: int
    halves: float
    laps: int = 1
    burst: int = 1
    endless: bool = False

    @property
    def lines(self) -> int:
        return self.tile * self.tiles

    @property
    def visited(self) -> int:
        return self.tile * self.laps

    @cached_property
    def pages(self) -> tuple[int, ...]:
        """Those that a conflict uses, among the pages of all conflicts."""
        lines = range(0, self.lines * bool(self.shape.rivals), self.shape.run)
        return tuple(
            sorted(
                {self.shape.first_page + round(self.shape.place(line) / PAGE_LINES - 0.2) for line in lines}
            )
        )

    @cached_property
    def figures(self) -> tuple[float, ...]:
        """Its shape's figures and its halves, and the lines that a burst visits and spans."""
        shape, rivals = self.shape, self.lines // self.shape.run * bool(self.shape.rivals)
        bursts = self.visited * self.burst, shape.place(self.tile) * self.burst
        return shape.run, shape.pitch, shape.columns, rivals, shape.stagger, self.halves, *bursts

    @property
    def title(self) -> str:
        shape, runs = self.shape, f"runs of {amount(self.shape.run * LINE, 'B')}"
        if shape.rivals:
            return f"{self.lines // shape.run} {runs} that conflict, {amount(shape.pitch * LINE, 'B')} apart"
        extent = "new lines" if self.endless else amount(self.lines * LINE, "B")
        if shape.is_dense:
            return f"{extent}, side by side"
        return f"{extent} in {runs}, " + (
            "scattered" if shape.columns > 1 else f"{shape.pitch * LINE:,} B apart"
        )


def conflict_walk(shape: Shape, halves: float, is_code: bool) -> Walk:
    """Code loops within a visit. A visit to data has DATA_TILE accesses, so there are several in a row."""
    halves = 1 if shape.stagger == LINE // 2 else halves
    if is_code:
        lines = shape.rivals * shape.run
        return Walk(shape, lines, 1, halves, max(LAPS_A_BURST // 3, LINES_A_LOOP // lines))
    tiles = math.ceil(shape.rivals / (DATA_TILE // shape.run))
    tile = math.ceil(shape.rivals / tiles) * shape.run
    return Walk(
        shape, tile, tiles, halves, DATA_TILE // tile, tiles * math.ceil(LAPS_A_BURST / (DATA_TILE // tile))
    )
