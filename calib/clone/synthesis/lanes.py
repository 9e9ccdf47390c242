"""A lane is the code that visits a tile of data. It decides whether misses are strided, overlap, or write."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calib.clone.synthesis.designs import Vector
from calib.clone.synthesis.layout import READ, SCRAMBLED, WRITTEN
from calib.clone.synthesis.padding import Counts, Op, Padding, added, cost_of, counts_of
from calib.clone.synthesis.tapes import spread
from calib.clone.synthesis.walks import DATA_TILE, LINE, PAGE_LINES, Walk
from calib.core.causes import FAR_BYTES, WINDOWS, Misses

HOT, STREAM, NEAR, SCATTER, CHASE = "hot", "stream", "near", "scatter", "chase"
TITLES = {
    HOT: "of lines that most caches hold",
    STREAM: "in address order",
    NEAR: "out of order",
    SCATTER: "out of order, with misses that overlap",
    CHASE: "each waiting for the one before",
}
SPACINGS = (4, 6, 8, 12, 16, 24, 32, 48, 64, 96)
LONGEST_INLINE = 20
NEGLIGIBLE = 0.02
HELD = 300  # lines


@dataclass(frozen=True, order=True)
class Kind:
    order: str
    writes: bool

    @property
    def title(self) -> str:
        return f"{'writes' if self.writes else 'reads'}, {TITLES[self.order]}"


@dataclass(frozen=True)
class Lane:
    """`access` is a subroutine that `ops` call, so that a prefetcher sees one instruction and one stride."""

    kind: Kind
    ops: Sequence[Op]
    access: Sequence[Op]

    @property
    def counts(self) -> Counts:
        calls = sum(op.name == "ACCESS" for op in self.ops)
        own = counts_of(op for op in self.ops if op.name != "ACCESS")
        return added(
            [(own, 1), (cost_of("VISIT"), 1), (counts_of(self.access), calls), (cost_of("CALL"), calls)]
        )


@dataclass(frozen=True)
class Overlap:
    """A share of the misses is `dependent`. The others overlap if a window spans their `spacing`."""

    dependent: float
    spacing: float


def overlap_of(misses: Misses, spacings: Sequence[float] = SPACINGS) -> Overlap:
    if not misses.serial:
        return Overlap(0.3, spacings[len(spacings) // 2])
    tried = [Overlap(dependent, spacing) for spacing in spacings for dependent in np.linspace(0, 1, 41)]
    windows, serial = np.array(WINDOWS[1:]), np.array(misses.serial[1:])

    def misfit(each: Overlap) -> float:
        found = each.dependent + (1 - each.dependent) * np.minimum(1, each.spacing / windows)
        return float(np.sum(np.log((found + 0.05) / (serial + 0.05)) ** 2 * np.sqrt(windows)))

    return min(tried, key=misfit)


def irregular_share(dependent: float, misses: Misses) -> float:
    """Dependence falls on the misses with no stride first."""
    return min(1, dependent / max(1e-3, 1 - misses.strided))


def kinds_of(
    walks: Sequence[Walk],
    rates: Vector,
    distances: Vector,
    sharing: Sequence[str],
    near: Misses,
    far: Misses,
    chased: float,
) -> list[dict[Kind, float]]:
    """The share of each walk's visits that is of each kind. The densest walks are the first to be streams."""
    found: list[dict[Kind, float]] = [{Kind(HOT, False): 1} for _ in walks]
    distances = np.where(
        [each.shape.rivals > 5 and each.shape.pitch >= PAGE_LINES for each in walks], 512, distances
    )
    edges = (HELD, 2048, FAR_BYTES / LINE, np.inf)
    for least, most in pairwise(edges):
        misses = far if most == np.inf else near
        among = [at for at, distance in enumerate(distances) if least < distance <= most]
        owed = misses.strided * sum(rates[at] for at in among)
        for at in sorted(among, key=lambda at: walks[at].shape.pitch / walks[at].shape.run):
            strided = 0 if walks[at].shape.rivals else min(1, max(0, owed / max(1e-9, rates[at])))
            owed -= strided * rates[at]
            others = {CHASE: chased, SCATTER: 1 - chased} if most == np.inf else {NEAR: 1}
            orders = {STREAM: strided, **{order: share * (1 - strided) for order, share in others.items()}}
            written = {READ: 0, WRITTEN: max(0.25, misses.written)}.get(sharing[at], misses.written)
            found[at] = {
                Kind(order, writes): share * (written if writes else 1 - written)
                for order, share in orders.items()
                for writes in (False, True)
            }
    return found


def loads_of(kinds: Sequence[dict[Kind, float]], rates: Vector) -> dict[Kind, float]:
    """The accesses of each kind that is worth a lane. Conflicts may come later, and need the first."""
    loads = added(zip(kinds, rates, strict=True))
    least = max(NEGLIGIBLE, 0.002 * sum(loads.values()))
    return {Kind(HOT, False): 1e-9} | {kind: load for kind, load in sorted(loads.items()) if load > least}


def among_lanes(shares: dict[Kind, float], lanes: Sequence[Kind]) -> dict[int, float]:
    """What has no lane of its own goes through the first."""
    found: dict[int, float] = {}
    for kind, share in shares.items():
        if share > 0:
            at = lanes.index(kind) if kind in lanes else 0
            found[at] = found.get(at, 0) + share
    return found


def slots_for(loads: Sequence[float], width: int) -> list[int]:
    """Each further slot goes to the lane that is the fullest."""
    counts = [1] * len(loads)
    while sum(counts) < width:
        counts[max(range(len(loads)), key=lambda at: loads[at] / counts[at])] += 1
    return spread(dict(enumerate(counts)))


def lane_of(
    kind: Kind, misses: Misses, dependent: float, twice: bool, spacing: float, padding: Padding
) -> Lane:
    """Each access is followed by `spacing` instructions. With `twice`, a read is of two words."""
    order = range(DATA_TILE) if kind.order == STREAM else SCRAMBLED
    waits = [round((turn + 1) * dependent) > round(turn * dependent) for turn in range(DATA_TILE)]
    stored = misses.stored / max(1e-9, misses.written) * kind.writes
    second = [Op("REWRITE")] if kind.writes else [Op("AGAIN")] * twice
    ops = []
    if spacing > LONGEST_INLINE or (kind.order == STREAM and spacing > 3):
        for at, is_waiting in zip(order, waits, strict=True):
            ops += [*[Op("WAIT")] * is_waiting, Op("OFFSET", (at,)), Op("ACCESS")]
        first = Op("WRITE" if stored > 0.5 and dependent < 0.5 else "TOUCH")
        return Lane(kind, ops, [first, *second, *padding.take(spacing - 2 - dependent, True)])
    for turn, at in enumerate(order):
        # The load before a wait is added to the pointer. The last is kept for the next visit.
        is_chased = turn + 1 < DATA_TILE and waits[turn + 1]
        first = Op(
            "CHASE"
            if is_chased
            else "WRITE"
            if (turn + 0.5) / DATA_TILE < stored and turn + 1 < DATA_TILE + (not dependent)
            else "TOUCH"
        )
        ops += [*[Op("WAIT")] * (any(waits) and not turn), Op("OFFSET", (at,)), first, *second]
        ops += padding.take(round((turn + 1) * spacing) - round(turn * spacing), not is_chased)
    return Lane(kind, ops, [])
