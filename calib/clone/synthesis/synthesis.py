"""Turns causes into a program, and learns from what was measured of it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calib.clone.synthesis import lanes, layout
from calib.clone.synthesis.branches import Mispredicts, best_of, share_out, simple_of
from calib.clone.synthesis.designs import FLOOR, Vector
from calib.clone.synthesis.extent import code_side, data_side, length_of, tape_length, tick_of
from calib.clone.synthesis.locality import Locality
from calib.clone.synthesis.padding import Counts, Op, added, counts_of
from calib.clone.synthesis.program import Program, Stage, Step
from calib.clone.synthesis.routines import (
    CODE_SLOTS,
    DATA_SLOTS,
    Demand,
    Designer,
    Pace,
    Routines,
    code_counts,
    pattern_counts,
)
from calib.clone.synthesis.tapes import IDLE, Tape, tape_for
from calib.core.causes import Causes, Phase, whole
from calib.core.profile import Geometry

# Of a tick's own loop.
TICK_INSTRUCTIONS, TICK_MISPREDICTS = 400, 12


class Synthesis:
    def __init__(self, causes: Causes, geometry: Geometry) -> None:
        self._phases, self._whole, self._geometry = causes.phases, whole(causes), geometry
        self.instructions = length_of(self._whole, geometry)
        self.shares = np.array([each.instructions for each in self._phases]) / self._whole.instructions
        self._lengths = self.shares * self.instructions / 1000
        self._tick = tick_of(self._phases, self._lengths, TICK_MISPREDICTS)
        self.code, self.data = (
            Locality(side, self._whole, self._phases, self._lengths, geometry)
            for side in (code_side(self._whole, self._tick), data_side(self._tick))
        )
        # For each phase: the instructions that stand for a thousand, and the mispredictions to aim at.
        self._budgets = np.full(len(self._phases), 1000.0)
        self._simple_yield, self._best_surprise = np.ones(len(self._phases)), np.zeros(len(self._phases))
        self._pace, self.proposal, self.excess = Pace(0), ("", 0.0), 1.0

    def choose_walks(self, steps: int) -> None:
        for side in (self.code, self.data):
            side.choose_walks(steps)
        threads = max(zip(self.shares, (each.threads for each in self._phases), strict=True))[1]
        self._threads = 1 / sum(share**2 for share in threads)
        main, rates = int(np.argmax(self.shares)), self.shares @ self.data.rates
        self._sharing = layout.sharing_of(
            self.data.walks, rates, self.data.distances(main), self._geometry.l1d.size, self._whole
        )
        self._own_walks = [
            layout.of_one_thread(walk, rate, self._threads) if sharing == layout.PRIVATE else walk
            for walk, rate, sharing in zip(self.data.walks, rates, self._sharing, strict=True)
        ]

    def choose_rates(self, own: float) -> None:
        for side in (self.code, self.data):
            side.choose_rates(3, own)

    def write_routines(self, slower: float) -> None:
        """Until this is called again, the code stays as it is, and only tables change."""
        self._pace = Pace(slower)
        self._kinds = [self._kinds_in(at) for at in range(len(self._phases))]
        designers = [
            Designer(self._demand(at), self._pace, budget) for at, budget in enumerate(self._budgets)
        ]
        busiest = int(np.argmax(self.shares * self.code.rates.sum(axis=1)))
        self._blocks = designers[busiest].blocks(
            min(x.room for at, x in enumerate(designers) if self.code.rates[at].sum() > 20 or at == busiest)
        )
        self._routines = [each.routines(self._blocks) for each in designers]

    def program(self) -> Program:
        code = [self._code_tape(at) for at in range(len(self._phases))]
        self._routines = [self._slotted(at, each) for at, each in enumerate(self._routines)]
        data = [self._data_tape(at, each) for at, each in enumerate(self._routines)]
        rates = np.array([each.rates for each in code]), np.array([each.rates for each in data])
        placed, numbers = [], []
        for walks, sharing, used, is_code in (
            (self.code.walks, [layout.PRIVATE] * len(self.code.walks), rates[0], True),
            (self._own_walks, self._sharing, rates[1], False),
        ):
            # Threads share the code's new lines, and each has its own new data.
            busiest = np.array([1 if is_code else max(each.threads) for each in self._phases])
            consumed = (self._lengths * busiest) @ used
            kept = [at for at, walk in enumerate(walks) if consumed[at] or not walk.shape.rivals]
            sized = [
                replace(walks[at], tiles=math.ceil(consumed[at] / walks[at].tile + 0.01))
                if walks[at].endless
                else walks[at]
                for at in kept
            ]
            placed.append(layout.placed(sized, [sharing[at] for at in kept], is_code))
            numbers.append({IDLE: 0} | {at: number for number, at in enumerate(kept, 1)})
        stages = [self._stage(at, code[at], data[at], numbers) for at in range(len(self._phases))]
        return Program(
            self.instructions,
            round(1000 * self._tick),
            stages,
            placed[1],
            placed[0],
            self._blocks,
            rates,
            self.proposal[0],
        )

    def learn(self, program: Program, instructions: int, got: Sequence[Phase]) -> None:
        """`got` is each phase of a run of `program` that was told to last so many instructions."""
        lengths = self.shares * instructions / 1000
        excess = sum(each.instructions for each in got) / instructions
        for side, rates in zip((self.code, self.data), program.rates, strict=True):
            side.learn(rates, lengths, got, excess)
        for at, (phase, stage, found) in enumerate(zip(self._phases, program.stages, got, strict=True)):
            self._simple_yield[at] = np.clip(
                (excess * simple_of(found.branches) + FLOOR) / (stage.simple + FLOOR), 0.4, 2.5
            )
            gap = excess * best_of(found.branches) - best_of(phase.branches)
            self._best_surprise[at] = np.clip(
                self._best_surprise[at] + 0.7 * gap, *np.array([-0.5, 1]) * best_of(phase.branches)
            )
        budgets, self._budgets = self._budgets, np.clip(self._budgets / excess, 600, 1100)
        has_room = all(stage.steps[-1].routine == "filler" for stage in program.stages)
        self.excess = excess * (self._budgets[0] / budgets[0] if has_room else 1)
        self._measured_excess = excess

    def expected(self) -> tuple[dict[str, float], float]:
        """What the program that was last measured misses at its full length, and its error on other designs."""
        counts, errors = dict.fromkeys(("l1i_mpki", "l1d_mpki", "llc_mpki"), 0.0), []
        for side in (self.code, self.data):
            wanted, found = self.shares @ side.wanted, side.expected() / self._measured_excess
            errors += [*np.abs(found - wanted) / (wanted + FLOOR)]
            for design, rate, aim in zip(side.designs, found, wanted, strict=True):
                if design.count:
                    counts[design.count] += rate + self._whole.counts.get(design.count, aim) - aim
        return counts, float(np.mean(errors))

    def _kinds_in(self, at: int) -> list[dict[lanes.Kind, float]]:
        phase, eased = self._phases[at], self._pace.eased
        chased = self._pace.dependent(lanes.irregular_share(lanes.overlap_of(phase.far).dependent, phase.far))
        near, far = (replace(x, strided=x.strided + eased * (1 - x.strided)) for x in (phase.near, phase.far))
        return lanes.kinds_of(
            self.data.walks,
            self.data.rates[at],
            self.data.distances(at),
            self._sharing,
            replace(phase, near=near, far=far),
            chased,
        )

    def _demand(self, at: int) -> Demand:
        rates, tape = self.data.rates[at], self._code_tape(at)
        accesses = rates * [lanes.DATA_TILE / each.visited for each in self.data.walks]
        twice = rates @ [each.halves - 1 for each in self.data.walks] > 0.03 * rates.sum()
        return Demand(
            self._phases[at],
            lanes.loads_of(self._kinds[at], accesses),
            bool(twice),
            self._code_lines(tape.rates),
            tape.trips * CODE_SLOTS,
            self._mispredicts(at, tape),
        )

    def _code_lines(self, rates: Vector) -> tuple[float, float]:
        whole_lines = float(rates @ [each.halves - 1 for each in self.code.walks])
        return float(rates.sum()) - whole_lines, whole_lines

    def _mispredicts(self, at: int, code: Tape) -> Mispredicts:
        branches = self._phases[at].branches
        switches = code.switches * code.trips * CODE_SLOTS + TICK_MISPREDICTS / self._tick
        best = (best_of(branches) - self._best_surprise[at]) * (1 - 0.9 * self._pace.eased)
        return share_out(branches, best, simple_of(branches) / self._simple_yield[at], switches)

    def _code_tape(self, at: int) -> Tape:
        walks, rates = self.code.walks, self.code.rates[at]
        return tape_for(
            walks,
            rates,
            [{0: 1}] * len(walks),
            [0] * CODE_SLOTS,
            tape_length(walks, rates, self._lengths[at]),
        )

    def _slotted(self, at: int, routines: Routines) -> Routines:
        """The lanes' shares of a trip follow the rates. That moves no code."""
        kinds, loads = [each.kind for each in routines.lanes], np.zeros(len(routines.lanes))
        for walk, rate, shares in zip(self.data.walks, self.data.rates[at], self._kinds[at], strict=True):
            for lane, share in lanes.among_lanes(shares, kinds).items():
                loads[lane] += share * rate / walk.visited
        return replace(routines, slots=lanes.slots_for([*loads], DATA_SLOTS))

    def _data_tape(self, at: int, routines: Routines) -> Tape:
        walks, rates, kinds = self.data.walks, self.data.rates[at], [each.kind for each in routines.lanes]
        shares = [lanes.among_lanes(each, kinds) for each in self._kinds[at]]
        return tape_for(walks, rates, shares, routines.slots, tape_length(walks, rates, self._lengths[at]))

    def _stage(self, at: int, code: Tape, data: Tape, numbers: Sequence[dict[int, int]]) -> Stage:
        routines, mispredicts, steps = self._routines[at], self._mispredicts(at, code), []
        done: Counts = added([])

        def add(step: Step, counts: Counts) -> None:
            if step.trips * self._tick > 1e-4:
                done.update(added([(counts, step.trips)]))
                steps.append(
                    replace(
                        step, trips=step.trips * self._tick, share=counts["instructions"] * step.trips / 1000
                    )
                )

        in_code = code_counts(self._code_lines(code.rates), code.trips * CODE_SLOTS, self._blocks)
        for name, tape, width, counts, numbered in (
            ("data", data, DATA_SLOTS, routines.data_trip, numbers[1]),
            ("code", code, CODE_SLOTS, added([(in_code, 1 / max(1e-12, code.trips))]), numbers[0]),
        ):
            add(
                Step(name, f"walks over {name}", tape.trips, 0, [numbered[x] for x in tape.visits], width),
                counts,
            )
        for each, ops in routines.patterns.items():
            trips = mispredicts.patterns[each] / each.share
            add(
                Step(
                    f"pattern{each.history}", each.title, trips * (trips * self._tick > 16), 0, bits=each.bits
                ),
                pattern_counts(each, ops),
            )
        body, length = self.proposal
        if body:
            add(
                Step("proposal", "a model's kernel", 100 / length, 0),
                added([(counts_of([Op("ADD")]), length)]),
            )
        filler = counts_of([*routines.filler, Op("NEXT")])
        left = self._budgets[at] - done["instructions"] - TICK_INSTRUCTIONS / self._tick
        add(Step("filler", "the rest of the mix", max(0, left) / filler["instructions"], 0), filler)
        bias = min(0.5, mispredicts.coins / max(1e-9, done["coin"]))
        simple = mispredicts.simple - 1.15 * (mispredicts.coins - bias * done["coin"])
        return Stage(float(self.shares[at]), self._phases[at].threads, routines, steps, bias, simple)
