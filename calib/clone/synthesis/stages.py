"""One phase of a clone: its routines, and how many trips each makes. Rates are in a thousand instructions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calib.clone.synthesis import lanes
from calib.clone.synthesis.branches import (
    COIN_FOR_SIMPLE,
    TOSSES,
    Mispredicts,
    best_of,
    fitted,
    share_out,
    simple_of,
)
from calib.clone.synthesis.designs import FLOOR, Vector
from calib.clone.synthesis.extent import TICK_INSTRUCTIONS, TICK_MISPREDICTS, tape_length
from calib.clone.synthesis.pace import Pace
from calib.clone.synthesis.padding import Counts, Op, added, cost_of, counts_of
from calib.clone.synthesis.program import STALL, STALL_CYCLES, Stage, Step
from calib.clone.synthesis.routines import (
    CODE_SLOTS,
    DATA_SLOTS,
    Blocks,
    Demand,
    Designer,
    code_counts,
)
from calib.clone.synthesis.tapes import Tape, tape_for
from calib.clone.synthesis.walks import DATA_TILE, Walk
from calib.core.causes import Misses, Phase

PERIOD = 64  # a pattern that stopped short of it would leave a predictor's counters in a chance state
FEWEST_MISPREDICTS = 4  # in a tick
PROPOSAL_INSTRUCTIONS = 100


@dataclass(frozen=True)
class Traffic:
    """A side's walks, with their rates and reuse distances in this phase."""

    walks: Sequence[Walk]
    rates: Vector
    distances: Vector


@dataclass
class Extras:
    """`stall` is in cycles. `proposal` is a model's C, which takes `proposal_length` instructions."""

    stall: float = 0
    proposal: str = ""
    proposal_length: float = 0


class StagePlanner:
    """It aims at the original's `phase`, less what its routines were seen to add of themselves.

    It takes `ease` times the mean stall.
    """

    def __init__(self, phase: Phase, share: float, length: float, tick: float, ease: float) -> None:
        self._ease = ease
        self._phase, self._aim, self._share, self._length, self._tick = phase, phase, share, length, tick
        self.budget = 1000.0  # the instructions that are planned, for a thousand to run
        self._simple_yield, self._best_surprise = 1.0, 0.0
        self._code: tuple[Vector, Tape] | None = None

    def designer(
        self, code: Traffic, data: Traffic, sharing: Sequence[str], pace: Pace, extras: Extras
    ) -> Designer:
        self._pace, aim = pace, self._aim
        chased = pace.dependent(lanes.irregular_share(lanes.overlap_of(aim.far).dependent, aim.far))
        near, far = (
            replace(x, strided=x.strided + pace.eased * (1 - x.strided)) for x in (aim.near, aim.far)
        )
        self._kinds = lanes.kinds_of(data.walks, data.rates, data.distances, sharing, near, far, chased)
        accesses = data.rates * [DATA_TILE / each.visited for each in data.walks]
        twice = data.rates @ [each.halves - 1 for each in data.walks] > 0.1 * data.rates.sum()
        tape = self.code_tape(code)
        demand = Demand(
            aim,
            lanes.loads_of(self._kinds, accesses),
            bool(twice),
            _code_lines(code.walks, tape.rates),
            tape.trips * CODE_SLOTS,
            self._mispredicts(tape),
        )
        return Designer(
            demand,
            pace,
            self.budget - sum(step.trips * x["instructions"] for step, x in _extra_steps(extras, self._ease)),
        )

    def write_routines(self, designer: Designer, blocks: Blocks) -> None:
        self._routines, self._blocks = designer.routines(blocks), blocks
        self._for_branches = designer.for_branches

    def code_tape(self, code: Traffic) -> Tape:
        if self._code is None or not np.array_equal(self._code[0], code.rates):
            length, lane = tape_length(code.walks, code.rates, self._length), [{0: 1.0}] * len(code.walks)
            self._code = code.rates.copy(), tape_for(code.walks, code.rates, lane, [0] * CODE_SLOTS, length)
        return self._code[1]

    def data_tape(self, data: Traffic) -> Tape:
        """The lanes' shares of a trip follow the rates, which moves no code."""
        kinds = [each.kind for each in self._routines.lanes]
        shares, loads = [lanes.among_lanes(each, kinds) for each in self._kinds], np.zeros(len(kinds))
        for walk, rate, through in zip(data.walks, data.rates, shares, strict=True):
            loads[[*through]] += np.array([*through.values()]) * rate / walk.visited
        self._routines = replace(self._routines, slots=lanes.slots_for([*loads], DATA_SLOTS))
        length = tape_length(data.walks, data.rates, self._length)
        return tape_for(data.walks, data.rates, shares, self._routines.slots, length)

    def stage(self, code_walks: Sequence[Walk], code: Tape, data: Tape, extras: Extras) -> Stage:
        """The tapes have the walks' numbers in the program."""
        mispredicts = fitted(self._mispredicts(code), self._for_branches)
        steps, coins = self._steps(code_walks, code, data, mispredicts, extras)
        if (lacking := mispredicts.coins - coins / 2) > 0:  # the padding's coins cannot be fairer
            patterns = mispredicts.patterns | {
                TOSSES: mispredicts.patterns[TOSSES] + COIN_FOR_SIMPLE * lacking
            }
            mispredicts = replace(mispredicts, coins=coins / 2, patterns=patterns)
            steps, coins = self._steps(code_walks, code, data, mispredicts, extras)
        bias = min(0.5, mispredicts.coins / max(1e-9, coins))
        crowding = max(
            1,
            (
                sum(step.trips * counts["instructions"] for step, counts in steps)
                + TICK_INSTRUCTIONS / self._tick
            )
            / self.budget,
        )
        return Stage(
            self._share,
            self._phase.threads,
            self._routines,
            [
                replace(
                    step,
                    trips=step.trips * self._tick / crowding,
                    share=step.trips * counts["instructions"] / 1000 / crowding,
                )
                for step, counts in steps
                if step.trips
            ],
            bias,
            mispredicts.simple,
            crowding,
        )

    def learn(self, stage: Stage, got: Phase, excess: float) -> None:
        """`excess` is the instructions that ran, over those that were to."""
        simple = (excess * simple_of(got.branches) + FLOOR) / (stage.simple + FLOOR)
        self._simple_yield, best = float(np.clip(simple, 0.4, 2.5)), best_of(self._phase.branches)
        self._best_surprise += 0.7 * (excess * best_of(got.branches) - best) * (not self._pace.eased)
        self._best_surprise = float(np.clip(self._best_surprise, -0.5 * best, best))
        self.budget = float(np.clip(self.budget / excess, 600, 1100))

    def learn_traits(self, got: Phase) -> None:
        """From a try at the profile's own pace."""
        wanted = self._phase
        mix = {
            name: max(0, share + np.clip(share - got.work.mix.get(name, 0), -0.2 * share, 0.2 * share))
            for name, share in wanted.work.mix.items()
        }
        pairs = zip(wanted.work.cycles, got.work.cycles, strict=False)
        cycles = tuple(float(np.clip(2 * aim - found, 0, 1.5 * aim)) for aim, found in pairs)
        near, far = _allowing(wanted.near, got.near), _allowing(wanted.far, got.far)
        self._aim = replace(wanted, near=near, far=far, work=replace(wanted.work, mix=mix, cycles=cycles))

    def _steps(
        self, code_walks: Sequence[Walk], code: Tape, data: Tape, mispredicts: Mispredicts, extras: Extras
    ) -> tuple[list[tuple[Step, Counts]], float]:
        """Each with what a trip executes, and the coins among them."""
        in_code = code_counts(_code_lines(code_walks, code.rates), code.trips * CODE_SLOTS, self._blocks)
        laps = sum(
            rate / walk.tile for walk, rate in zip(code_walks, code.rates, strict=True) if walk.laps > 1
        )
        per_trip = 1 / max(1e-12, code.trips)
        code_trip = added([(in_code, per_trip), (cost_of("LAP"), laps * per_trip)])
        steps = [
            (Step("data", "walks over data", data.trips, data.visits, DATA_SLOTS), self._routines.data_trip),
            (Step("code", "walks over code", code.trips, code.visits, CODE_SLOTS), code_trip),
            *_extra_steps(extras, self._ease),
        ]
        for each, ops in self._routines.patterns.items():
            if (rate := mispredicts.patterns[each]) * self._tick > FEWEST_MISPREDICTS:
                step = Step(each.name, each.title, rate / each.share / PERIOD, width=PERIOD, bits=each.bits)
                steps.append((step, added([(each.counts(ops), PERIOD)])))
        filler = counts_of([*self._routines.filler, Op("NEXT")])
        done = sum(step.trips * counts["instructions"] for step, counts in steps)
        left = max(0, self.budget - done - TICK_INSTRUCTIONS / self._tick)
        steps.append((Step("filler", "the rest of the mix", left / filler["instructions"]), filler))
        return steps, added((counts, step.trips) for step, counts in steps)["coin"]

    def _mispredicts(self, code: Tape) -> Mispredicts:
        branches = self._phase.branches
        switches = code.surprises * code.trips * CODE_SLOTS + TICK_MISPREDICTS / self._tick
        best = (best_of(branches) - self._best_surprise) * (1 - 0.9 * self._pace.eased)
        return share_out(branches, best, simple_of(branches) / self._simple_yield, switches)


def _extra_steps(extras: Extras, ease: float) -> Iterator[tuple[Step, Counts]]:
    stall = Step("stall", "a chain of divisions, which trims the IPC", ease * extras.stall / STALL_CYCLES)
    yield stall, counts_of([*STALL, Op("NEXT")])
    if extras.proposal:
        step = Step("proposal", "a model's kernel", PROPOSAL_INSTRUCTIONS / extras.proposal_length)
        yield step, added([({"instructions": extras.proposal_length}, 1)])


def _code_lines(walks: Sequence[Walk], rates: Vector) -> tuple[float, float]:
    whole_lines = float(rates @ [each.halves - 1 for each in walks])
    return float(rates.sum()) - whole_lines, whole_lines


def _allowing(wanted: Misses, got: Misses) -> Misses:
    def allowed(share: float, found: float) -> float:
        return float(np.clip(share * np.clip((share + 0.02) / (found + 0.02), 0.5, 2), 0, 1))

    if not got.rate:
        return wanted
    shares: Mapping[str, float] = {
        x: allowed(getattr(wanted, x), getattr(got, x)) for x in ("strided", "stored")
    }
    serial = tuple(map(allowed, wanted.serial, got.serial)) or wanted.serial
    return replace(wanted, strided=shares["strided"], stored=shares["stored"], serial=serial)
