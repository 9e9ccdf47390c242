"""Gives each walk its place in memory, and says whether threads share it."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from calib.clone.synthesis.designs import Vector
from calib.clone.synthesis.walks import CONFLICTS_SPAN, DATA_TILE, LINE, PAGE_LINES, Shape, Walk
from calib.core.causes import FAR_BYTES, Phase
from calib.core.profile import Cache
from calib.core.sweep import KIB, MIB

PRIVATE, READ, WRITTEN = "private", "read", "written"
POOLED = "pooled"  # private in the original, where neither a copy nor a part for each thread would do
MOST_MEMORY = 704 * MIB  # which leaves room for calib and the tracer in 1 GB
# A thread's records come first. Those that are hot end where its quickest walks begin, in a cache of 32 KiB.
RECORDS_LINES = 38 * KIB // LINE
# No two steps in a row are alike, and few are to the next line.
SCRAMBLED = (5, 12, 1, 9, 15, 3, 10, 0, 7, 13, 2, 14, 6, 11, 4, 8)
BOTH_HALVES = 16  # a second access comes 24 bytes after the first, so from here it is in the other half
ALL_BITS = 0xFFFFFFFF
SLIGHT = 0.1  # of a walk's visits
TIME_SLICE = 1000  # what Valgrind lets a thread run for, in thousands of instructions


@dataclass(frozen=True)
class Placed:
    """In bytes. Each visit adds `step` to a position, takes it round at `size`, and masks it with `keep`."""

    walk: Walk
    start: int
    size: int
    step: int
    keep: int
    sharing: str = PRIVATE

    @property
    def end(self) -> int:
        return self.start + self.size + self.walk.shape.place(self.walk.tile) * LINE

    @property
    def eighths(self) -> int:
        """Of the lines of code, those that use both halves. A tile's first is one of them, if any is."""
        return round(8 * (self.walk.halves - 1))

    @property
    def offsets(self) -> list[int]:
        """Of a visit's accesses to data, in words."""
        walk = self.walk
        lines = [min(at, walk.visited - 1) % walk.tile for at in range(DATA_TILE)]
        if walk.shape.rivals:  # their order matters, and they are read as SCRAMBLED says
            lines = [lines[SCRAMBLED.index(at)] for at in range(DATA_TILE)]
        wide, upper = round(walk.tile * (walk.halves - 1)), walk.shape.stagger % LINE
        return [
            (walk.shape.place(at) * LINE + BOTH_HALVES * (at < wide) + at % 2 * upper) // 8 for at in lines
        ]


def sharing_of(
    walks: Sequence[Walk], rates: Vector, distances: Vector, first_level: Cache, phase: Phase
) -> list[str]:
    """Whole walks, so that the shares of the near and the far misses come out as the original's."""
    found = [PRIVATE] * len(walks)
    for misses, least, most in (
        (phase.near, first_level.size / LINE, FAR_BYTES / LINE),
        (phase.far, FAR_BYTES / LINE, math.inf),
    ):
        among = [at for at, distance in enumerate(distances) if least < distance <= most]
        total = sum(rates[at] for at in among)
        owed = {WRITTEN: misses.shared_written * total, READ: misses.shared_read * total}
        for at in sorted(among, key=lambda at: -rates[at]):
            kind = max(owed, key=owed.__getitem__)
            if not walks[at].endless and owed[kind] > rates[at] * 0.6 > 0:
                found[at], owed[kind] = kind, owed[kind] - rates[at]
    return found


def split_among(walk: Walk, rate: float, threads: float, together: float) -> tuple[str, float]:
    """A slow private walk's lines are split among the threads: the others' come between two of its laps.

    They make only that share of its visits `together`. A phase with fewer threads needs all of its lines.
    """
    is_slow = walk.lines >= rate * TIME_SLICE * threads and not (walk.shape.rivals or walk.endless)
    if not is_slow or together < SLIGHT:
        return PRIVATE, 1
    return (PRIVATE, threads) if together > 1 - SLIGHT else (POOLED, 1)


def of_one_thread(walk: Walk, split: float) -> Walk:
    return replace(walk, tiles=max(1, round(walk.tiles / walk.shape.columns / split)) * walk.shape.columns)


def in_memory(
    own: Mapping[int, Walk], common: Mapping[int, Walk], sharing: Sequence[str], threads: int
) -> list[Placed]:
    """Places the data within MOST_MEMORY. Each walk is given as a thread's `own`, and as `common` to all.

    Private walks are pooled, the largest saving first. If that is not enough, the largest are cut short.
    """
    walks, kinds = dict(own), {at: sharing[at] for at in own}

    def span(walk: Walk) -> int:
        return 0 if walk.shape.rivals else _at(walk, 0, PRIVATE).size

    savings = {at: threads * span(own[at]) - span(common[at]) for at in own if kinds[at] == PRIVATE}
    while True:
        found = placed([*walks.values()], [*kinds.values()])
        private, shared = extents(found)
        if threads * private + shared <= MOST_MEMORY:
            return found
        if max(savings.values(), default=0) > 0:
            at = max(savings, key=savings.__getitem__)
            walks[at], kinds[at] = common[at], POOLED
            del savings[at]
        else:
            at = max(walks, key=lambda at: span(walks[at]) * (walks[at].tiles > walks[at].shape.columns))
            columns = walks[at].shape.columns
            if walks[at].shape.rivals or walks[at].tiles == columns:
                return found
            walks[at] = replace(walks[at], tiles=max(1, walks[at].tiles // columns * 15 // 16) * columns)


def extents(data: Sequence[Placed]) -> tuple[int, int]:
    """The bytes that each thread has to itself, and those that all have."""
    return (
        max((each.end for each in data if each.sharing == PRIVATE), default=0),
        max((each.end for each in data if each.sharing != PRIVATE), default=0),
    )


def placed(walks: Sequence[Walk], sharing: Sequence[str] | None) -> list[Placed]:
    """Code has no `sharing`.

    Conflicts come first, and lie among each other. Then walks of one shape lie in a row, quickest first, so
    that those which fit in a cache do not conflict by chance. Endless ones are last, as their sizes change.
    """
    found: dict[int, Placed] = {}
    first, taken = RECORDS_LINES if sharing else 0, set[int]()
    for at, walk in ((at, each) for at, each in enumerate(walks) if each.shape.rivals):
        lines = [walk.shape.place(line) for line in range(walk.lines)]
        page = (-(-first // PAGE_LINES) + walk.shape.first_page) * PAGE_LINES
        start = next(
            page + x for x in _places_for(walk.shape) if taken.isdisjoint(page + x + y for y in lines)
        )
        taken.update(start + line for line in lines)
        found[at] = _at(walk, start * LINE, PRIVATE)

    def order(at: int) -> tuple[bool, float, Shape]:
        return walks[at].endless, walks[at].shape.pitch / walks[at].shape.run, walks[at].shape

    ends = {True: (first + CONFLICTS_SPAN) * LINE, False: 0}
    for at in sorted((at for at in range(len(walks)) if at not in found), key=order):
        shape, shared = walks[at].shape, sharing[at] if sharing else PRIVATE
        unit = LINE * (
            PAGE_LINES if shape.columns > 1 else DATA_TILE if sharing and shape.is_dense else shape.run
        )
        found[at] = _at(walks[at], -(-ends[shared == PRIVATE] // unit) * unit, shared)
        ends[shared == PRIVATE] = found[at].start + found[at].size + (found[at].keep ^ ALL_BITS)
    return [found[at] for at in range(len(walks))]


def _places_for(shape: Shape) -> Iterator[int]:
    """Each conflict prefers sets of its own, whichever others there are, so that they do not crowd a few."""
    unit = max(shape.run, 2 * shape.stagger // LINE)
    least = shape.rivals * (shape.pitch % 2)  # so that each rival stays in its page
    places = (PAGE_LINES - least) // unit
    preferred = zlib.crc32(repr(shape).encode())
    yield from (least + (preferred + tried) % places * unit for tried in range(places))
    yield from count(PAGE_LINES, unit)


def _at(walk: Walk, start: int, sharing: str) -> Placed:
    shape, span = walk.shape, walk.tile // walk.shape.run * walk.shape.pitch * LINE
    if shape.columns == 1:
        return Placed(walk, start, walk.tiles * span, span, ALL_BITS, sharing)
    # The low bits count columns, and the bit above them is cleared so that they carry nothing.
    carry, tiles = shape.columns * shape.run * LINE, walk.tiles // shape.columns
    span = -(-span // (2 * carry)) * 2 * carry
    # Each visit takes the next column. Going round adds a jump that leaves neighbours far apart in time.
    column, jump = shape.run * LINE, ((round(0.382 * shape.columns) | 1) - tiles) % shape.columns
    return Placed(walk, start, tiles * span - jump * column, span + column, ALL_BITS ^ carry, sharing)
