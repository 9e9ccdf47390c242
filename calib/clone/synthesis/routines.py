"""Writes one phase's code: first the accesses and branches that it needs, and then their padding."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from calib.clone.synthesis import lanes
from calib.clone.synthesis.branches import COIN_BIAS, PATTERNS, Mispredicts, Pattern, fitted
from calib.clone.synthesis.lanes import CHASE, HOT, NEAR, SCATTER, STREAM, Kind, Lane
from calib.clone.synthesis.pace import Pace
from calib.clone.synthesis.padding import (
    MACROS,
    Counts,
    Op,
    Padding,
    added,
    cost_of,
    counts_of,
    remaining_mix,
)
from calib.clone.synthesis.walks import DATA_TILE
from calib.core.causes import Phase

DATA_SLOTS, CODE_SLOTS = 32, 8
BLOCKS = 8
# Instructions that fit in half a line and in a whole one, with the jump to the next.
HALF_BLOCK, WHOLE_BLOCK = 5, 9
SPACING = {HOT: 6, STREAM: 40, NEAR: 20, CHASE: 40}
PATTERN_PADDING, FILLER = 5, 320
FEWEST_FOR_A_MISPREDICT = 8
RESERVE = 90  # instructions of filler, which the search may still give to the walks
FOR_BRANCHES, FOR_CODE, FILLED = (
    0.75,
    0.8,
    0.8,
)  # of the instructions that are to spare; the filler has the rest
Blocks = Sequence[Sequence[Sequence[Op]]]


@dataclass(frozen=True)
class Demand:
    """What a phase must do in a thousand instructions. Lines of code use one half, or both."""

    phase: Phase
    accesses: dict[Kind, float]
    twice: bool
    code_lines: tuple[float, float]
    code_visits: float
    mispredicts: Mispredicts


@dataclass(frozen=True)
class Routines:
    lanes: Sequence[Lane]
    slots: Sequence[int]
    patterns: dict[Pattern, Sequence[Op]]
    filler: Sequence[Op]

    @property
    def data_trip(self) -> Counts:
        visits = [(self.lanes[at].counts, times) for at, times in Counter(self.slots).items()]
        return added([*visits, (cost_of("NEXT"), 1)])


def code_counts(lines: Sequence[float], visits: float, blocks: Blocks) -> Counts:
    """A block ends in a jump, and a visit's last in its return."""
    terms = [
        (counts_of(block), rate / BLOCKS)
        for rate, sized in zip(lines, blocks, strict=True)
        for block in sized
    ]
    return added(
        [
            *terms,
            (cost_of("JUMP"), sum(lines)),
            (cost_of("VISIT"), visits),
            ({"indirect": 1}, visits),
            (cost_of("NEXT"), visits / CODE_SLOTS),
        ]
    )


class Designer:
    """`budget` is the instructions that stand for a thousand, since some instruction sets need more."""

    def __init__(self, demand: Demand, pace: Pace, budget: float) -> None:
        self._demand, self._pace, self._budget = demand, pace, budget
        phase = demand.phase
        self._chains, self._far = pace.chains(phase), lanes.overlap_of(phase.far)
        self._slots = lanes.slots_for([*demand.accesses.values()], DATA_SLOTS)
        self._trips = max(
            load / DATA_TILE / self._slots.count(at) for at, load in enumerate(demand.accesses.values())
        )
        self._wanted = {name: 1000 * share for name, share in phase.work.mix.items()}
        self._twice, self._mix = demand.twice, {"integer": 1.0}
        self._mispredicts = Mispredicts(0, dict.fromkeys(PATTERNS, 0), 0)
        if self._bare()["instructions"] + FEWEST_FOR_A_MISPREDICT * demand.mispredicts.simple > budget:
            self._twice = False
        self.for_branches = FOR_BRANCHES * (budget - RESERVE / 2 - self._bare()["instructions"])
        self._mispredicts = fitted(demand.mispredicts, self.for_branches)
        self._wanted["coin"] = self._mispredicts.coins / COIN_BIAS
        bare = self._bare()
        spare = max(1, budget - bare["instructions"])
        self._mix = remaining_mix(self._wanted, bare, spare)
        # A line of code takes some cycles however short it is, so it is padded first.
        in_code = self._counts(self._routines(0), self.blocks(1))["instructions"] - bare["instructions"]
        self.room = min(1, FOR_CODE * max(0, spare - RESERVE) / max(1e-9, in_code))

    def blocks(self, room: float) -> list[list[list[Op]]]:
        """Of half a line, and of a whole one."""
        mix = {kind: share for kind, share in self._mix.items() if kind not in ("coin", "taken", "indirect")}
        mix["integer"] += 1 - sum(
            share * cost_of(MACROS[kind])["instructions"] for kind, share in mix.items()
        )
        found = []
        for most in (HALF_BLOCK, WHOLE_BLOCK):
            padding = Padding(mix, self._chains, most)
            found.append(
                [padding.take(max(1, min(most, int(room * WHOLE_BLOCK + 0.5)))) for _ in range(BLOCKS)]
            )
        return found

    def routines(self, blocks: Blocks) -> Routines:
        """The filler makes up for what the short routines could not have of the mix."""
        bare, padded = (self._counts(self._routines(room), blocks)["instructions"] for room in (0, 1))
        made = self._routines(
            min(1, max(0, FILLED * (self._budget - RESERVE - bare) / max(1e-9, padded - bare)))
        )
        done = self._counts(made, blocks)
        mix = remaining_mix(self._wanted, done, max(1, self._budget - done["instructions"]))
        filler = Padding(mix, self._chains, 0).take(FILLER)
        has_coin = any(op.name == "COIN" for op in filler)
        return Routines(
            made.lanes,
            made.slots,
            made.patterns,
            [*filler, *[Op("COIN", ("R0",))] * int(not has_coin and self._wanted["coin"] > 0.05)],
        )

    def _bare(self) -> Counts:
        return self._counts(self._routines(0), self.blocks(0))

    def _routines(self, room: float) -> Routines:
        made = [self._lane(kind, room, seed) for seed, kind in enumerate(self._demand.accesses)]
        straight = {kind: self._mix.get(kind, 0) for kind in ("load", "store", "float", "vector")}
        straight["integer"] = 1 - sum(straight.values())
        patterns: dict[Pattern, Sequence[Op]] = {
            each: Padding(straight, self._chains, 1).take(room * PATTERN_PADDING * (not each.spacers))
            for each in PATTERNS
        }
        return Routines(made, self._slots, patterns, [])

    def _lane(self, kind: Kind, room: float, seed: int) -> Lane:
        phase, spacing = self._demand.phase, room * SPACING.get(kind.order, max(0, self._far.spacing - 4))
        is_far = kind.order in (SCATTER, CHASE) or (
            kind.order == STREAM
            and phase.far.rate * phase.far.strided > 0.1 * phase.near.rate * phase.near.strided
        )
        misses = phase.far if is_far else phase.near
        dependent = (self._far if is_far else lanes.overlap_of(misses, [SPACING[NEAR] + 4])).dependent
        shares = {
            STREAM: max(0, dependent - 1 + misses.strided) / max(1e-3, misses.strided) * self._pace.kept,
            NEAR: self._pace.dependent(lanes.irregular_share(dependent, misses)),
            HOT: 0,
            SCATTER: 0,
            CHASE: 1,
        }
        return lanes.lane_of(
            kind, misses, shares[kind.order], self._twice, spacing, Padding(self._mix, self._chains, seed)
        )

    def _counts(self, routines: Routines, blocks: Blocks) -> Counts:
        demand = self._demand
        return added(
            [
                (routines.data_trip, self._trips),
                (code_counts(demand.code_lines, demand.code_visits, blocks), 1),
                *(
                    (each.counts(ops), self._mispredicts.patterns[each] / each.share)
                    for each, ops in routines.patterns.items()
                ),
            ]
        )
