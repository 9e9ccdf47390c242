"""What decides a workload's behaviour on any design, as aggregates. Rates are per thousand instructions."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field

# Bytes. Sets are counted at each of SET_LINES, and reuse distances at each of LINES.
LINES = (32, 64, 128, 256, 1024, 4096, 16384)
SET_LINES = (32, 64, 128, 256, 4096)
PAGE = 4096
MOST_WAYS = 16
# Lines, four to an octave.
DISTANCES = tuple(quarters << octave for octave in range(1, 25) for quarters in (4, 5, 6, 7))
# Earlier branches that a predictor may look at.
HISTORIES = (0, 2, 4, 8, 12, 16, 32, 64)
# Instructions in flight.
WINDOWS = (16, 32, 64, 128, 256, 512)
# A load that hits, and the other kinds of work, on the ideal core that `Work.cycles` is for.
LATENCIES = {
    "load": 4,
    "integer": 1,
    "multiply": 3,
    "divide": 16,
    "float": 4,
    "float_divide": 12,
    "vector": 1,
}
# Instructions back to the latest one whose result is needed.
DEPENDENCY_DISTANCES = (1, 2, 3, 4, 6, 8, 16, 32)
FAR_BYTES = 1 << 20


def set_counts(line: int) -> tuple[int, ...]:
    """One way of a cache holds 512 B to 256 KiB, and of a TLB 2 to 256 pages."""
    least, most = (2, 256) if line == PAGE else (512 // line, (256 << 10) // line)
    return tuple(1 << power for power in range(least.bit_length() - 1, most.bit_length()))


@dataclass(frozen=True)
class Reuse:
    """At one size of line, with the least recently used line replaced. Misses include the `first` touches.

    `beyond` is the misses of a fully associative cache of each of DISTANCES. It stops once they are `first`.
    `sets` has, for each of `set_counts` in turn, the misses with 1 to MOST_WAYS ways.
    """

    line: int
    first: float
    beyond: tuple[float, ...] = ()
    sets: tuple[tuple[float, ...], ...] = ()

    def at_distance(self, lines: float) -> float:
        """The misses of a fully associative cache."""
        curve, above = (*self.beyond, self.first), bisect_left(DISTANCES, lines)
        if not 0 < above < min(len(curve), len(DISTANCES)):
            return curve[min(above, len(curve) - 1)]
        along = (lines - DISTANCES[above - 1]) / (DISTANCES[above] - DISTANCES[above - 1])
        return curve[above - 1] + along * (curve[above] - curve[above - 1])

    def misses(self, sets: int, ways: int) -> float | None:
        """None if they were not counted. A larger cache with many ways is taken to be fully associative."""
        counted = set_counts(self.line) if self.sets else ()
        if sets in counted and ways <= MOST_WAYS:
            return self.sets[counted.index(sets)][ways - 1]
        is_large = bool(counted) and sets > counted[-1] and ways >= 8
        return self.at_distance(sets * ways) if sets == 1 or is_large else None


@dataclass(frozen=True)
class Misses:
    """What a kind of data miss is like, at 64 bytes a line. All but `rate` are shares of them.

    `strided`: the instruction's address moved as it did the time before, or to the next line.
    `stored`: a store missed. `written`: the line was written before it left.
    `serial`: for each of WINDOWS, the times that a core waits for a miss in turn, over the misses of loads.
    It is 1 for a pointer chase, and for misses that lie too far apart to overlap.
    `shared_read`, `shared_written`: another thread or process uses the line too, and none or some write it.
    """

    rate: float = 0
    strided: float = 0
    stored: float = 0
    written: float = 0
    serial: tuple[float, ...] = ()
    shared_read: float = 0
    shared_written: float = 0


@dataclass(frozen=True)
class Branches:
    """Mispredictions, for each of HISTORIES, by a large predictor that uses up to that much.

    `simple_conditional` and `simple_indirect` are those of Cachegrind's predictor.
    """

    conditional: tuple[float, ...] = ()
    indirect: tuple[float, ...] = ()
    simple_conditional: float = 0
    simple_indirect: float = 0


@dataclass(frozen=True)
class Work:
    """`mix` has shares of the instructions. One that loads and computes counts as both.

    Its keys are those of LATENCIES, and `store`, `conditional`, `indirect`, `call` and `taken`, which is
    every change of flow. `dependencies` has the share at or within each of DEPENDENCY_DISTANCES.
    `cycles` has, for each of WINDOWS, the cycles an instruction of a core with no other limit and no miss.
    """

    mix: Mapping[str, float] = field(default_factory=dict)
    dependencies: tuple[float, ...] = ()
    cycles: tuple[float, ...] = ()


@dataclass(frozen=True)
class Phase:
    """A stretch of the run. `threads` has the share of it that each of those that ran together did.

    `code` and `data` have a Reuse for each of LINES. A `far` miss is of a line that FAR_BYTES would not
    hold, and a `near` one is any other miss of the first level. `counts` has `l1i_mpki`, `l1d_mpki` and
    `llc_mpki`, with the caches of the profile's `cachegrind`.
    """

    instructions: int
    code: tuple[Reuse, ...]
    data: tuple[Reuse, ...]
    near: Misses = Misses()
    far: Misses = Misses()
    branches: Branches = Branches()
    work: Work = Work()
    counts: Mapping[str, float] = field(default_factory=dict)
    threads: tuple[float, ...] = (1.0,)

    def reuse(self, side: str, line: int) -> Reuse:
        """`side` is `code` or `data`."""
        return next(each for each in (self.code if side == "code" else self.data) if each.line == line)


@dataclass(frozen=True)
class Causes:
    """`phases` come in the order that they ran. `sampled` is the share that was studied in full."""

    phases: tuple[Phase, ...]
    sampled: float = 1
