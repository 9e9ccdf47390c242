"""What decides a workload's behaviour on any design, as aggregates. Rates are per thousand instructions."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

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
MOST_PHASES, MOST_THREADS = 4, 64
SHARES = ("strided", "stored", "written", "shared_read", "shared_written")  # of Misses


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


def whole(causes: Causes) -> Phase:
    """The run as one phase. Its `threads` blend each phase's busiest, then the next, and so on."""
    phases = causes.phases
    if len(phases) == 1:
        return phases[0]
    weights = [each.instructions for each in phases]
    branches, work = [each.branches for each in phases], [each.work for each in phases]
    ranked = zip_longest(*(sorted(each.threads, reverse=True) for each in phases), fillvalue=0.0)
    return Phase(
        sum(weights),
        tuple(_reuse([each.reuse("code", kept.line) for each in phases], weights) for kept in phases[0].code),
        tuple(_reuse([each.reuse("data", kept.line) for each in phases], weights) for kept in phases[0].data),
        _misses([each.near for each in phases], weights),
        _misses([each.far for each in phases], weights),
        Branches(
            _row([each.conditional for each in branches], weights),
            _row([each.indirect for each in branches], weights),
            _mean([each.simple_conditional for each in branches], weights),
            _mean([each.simple_indirect for each in branches], weights),
        ),
        Work(
            _named([each.mix for each in work], weights),
            _row([each.dependencies for each in work], weights),
            _row([each.cycles for each in work], weights),
        ),
        _named([each.counts for each in phases], weights),
        tuple(_mean(shares, weights) for shares in ranked),
    )


def _mean(values: Sequence[float], weights: Sequence[float]) -> float:
    weights = weights if any(weights) else [1] * len(weights)
    return sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(weights)


def _row(rows: Sequence[Sequence[float]], weights: Sequence[float]) -> tuple[float, ...]:
    """An empty row was not counted, and has no weight."""
    counted = [weight for row, weight in zip(rows, weights, strict=True) if row]
    return tuple(_mean(column, counted) for column in zip(*filter(None, rows), strict=True))


def _named(mappings: Sequence[Mapping[str, float]], weights: Sequence[float]) -> dict[str, float]:
    names = dict.fromkeys(name for each in mappings for name in each)
    return {name: _mean([each.get(name, 0) for each in mappings], weights) for name in names}


def _reuse(parts: Sequence[Reuse], weights: Sequence[float]) -> Reuse:
    longest = max(len(each.beyond) for each in parts)
    beyond = [(*each.beyond, *[each.first] * (longest - len(each.beyond))) for each in parts]
    sets = zip_longest(*(each.sets for each in parts), fillvalue=())
    return Reuse(
        parts[0].line,
        _mean([each.first for each in parts], weights),
        _row(beyond, weights),
        tuple(_row(rows, weights) for rows in sets),
    )


def _misses(parts: Sequence[Misses], weights: Sequence[float]) -> Misses:
    counts = [each.rate * weight for each, weight in zip(parts, weights, strict=True)]
    loads = [count * (1 - each.stored) for each, count in zip(parts, counts, strict=True)]
    shares = {name: _mean([getattr(each, name) for each in parts], counts) for name in SHARES}
    serial = _row([each.serial for each in parts], loads)
    return Misses(rate=_mean([each.rate for each in parts], weights), serial=serial, **shares)
