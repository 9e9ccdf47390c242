"""Turns causes into a program, and learns from what was measured of it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from calib.clone.synthesis import layout
from calib.clone.synthesis.designs import FLOOR, designs_for
from calib.clone.synthesis.extent import length_of, tick_of
from calib.clone.synthesis.locality import Locality
from calib.clone.synthesis.pace import Pace
from calib.clone.synthesis.program import Program
from calib.clone.synthesis.sides import sides_of
from calib.clone.synthesis.stages import Extras, StagePlanner, Traffic
from calib.clone.synthesis.tapes import IDLE, Tape
from calib.clone.synthesis.walks import Walk
from calib.core.causes import Causes, Phase, whole
from calib.core.profile import Geometry

OWN_DESIGN, DEARER = 2, 10
BUSY_CODE, CROWDED = 20, 200  # lines in a thousand instructions


class Synthesis:
    """`excess` is the instructions that the next program should run, over those that it is told to."""

    def __init__(
        self, causes: Causes, geometry: Geometry, ipc: float, counted: Sequence[Geometry] = ()
    ) -> None:
        self._phases, self._whole, self._geometry = causes.phases, whole(causes), geometry
        self.instructions = length_of(self._whole, geometry, ipc)
        self.shares = np.array([each.instructions for each in self._phases]) / self._whole.instructions
        self._lengths = self.shares * self.instructions / 1000
        self._tick = tick_of(self._phases, self._lengths)
        self.code, self.data = (
            Locality(
                side,
                self._whole,
                self._phases,
                self._lengths,
                designs_for(side.name, geometry, self._whole, counted),
            )
            for side in sides_of(self._whole, ipc, self._tick)
        )
        # A phase that misses at every few instructions has none to spare for a stall.
        eases = np.maximum(0.02, 1 - self.data.wanted[:, 0] / CROWDED)
        self.planners = [
            StagePlanner(phase, float(share), float(length), self._tick, float(ease))
            for phase, share, length, ease in zip(
                self._phases, self.shares, self._lengths, eases / (self.shares @ eases), strict=True
            )
        ]
        self.extras, self.excess, self._measured_excess = Extras(), 1.0, 1.0

    def choose_walks(self, steps: int) -> None:
        for side in (self.code, self.data):
            side.choose_walks(steps)
        self.choose_rates(0)
        parallel = self.shares * [1 - max(each.threads) + 1e-3 for each in self._phases]
        main, walks = int(np.argmax(parallel)), self.data.walks
        phase, rates = self._phases[main], self.data.rates[main]
        self._sharing = layout.sharing_of(walks, rates, self.data.farness(main), self._geometry.l1d, phase)
        threads = np.array([1 / sum(share**2 for share in each.threads) for each in self._phases])
        used = self.shares[:, None] * self.data.rates + 1e-12
        together = used[threads > 0.7 * threads[main]].sum(axis=0) / used.sum(axis=0)
        self._splits = [1.0] * len(walks)
        for at in (at for at, each in enumerate(self._sharing) if each == layout.PRIVATE):
            self._sharing[at], self._splits[at] = layout.split_among(
                walks[at], rates[at], threads[main], together[at]
            )

    def choose_rates(self, steps: int) -> None:
        for side in (self.code, self.data) if steps else ():
            side.choose_rates(steps, OWN_DESIGN, DEARER)
        self.code.trim()
        self.data.trim(self.code.lacking)

    def write_routines(self, slower: float) -> None:
        """Until this is called again, the code stays as it is, and only tables change."""
        designers = [
            each.designer(
                _traffic(self.code, at), _traffic(self.data, at), self._sharing, Pace(slower), self.extras
            )
            for at, each in enumerate(self.planners)
        ]
        # All phases walk the same code, so it is padded as the fullest of those that use it much allows.
        lines = self.code.rates.sum(axis=1)
        busiest = int(np.argmax(self.shares * lines))
        room = min(each.room for at, each in enumerate(designers) if lines[at] > BUSY_CODE or at == busiest)
        self._blocks = designers[busiest].blocks(room)
        for planner, designer in zip(self.planners, designers, strict=True):
            planner.write_routines(designer, self._blocks)

    def program(self) -> Program:
        code = [each.code_tape(_traffic(self.code, at)) for at, each in enumerate(self.planners)]
        data = [each.data_tape(_traffic(self.data, at)) for at, each in enumerate(self.planners)]
        # Threads share the code's new lines, and each has its own new data.
        busiest = self._lengths * [max(each.threads) for each in self._phases]
        walked = _kept(self.code.walks, code, self._lengths)
        own = _kept([*map(layout.of_one_thread, self.data.walks, self._splits)], data, busiest)
        threads = max(len(each.threads) for each in self._phases)
        in_code = layout.placed([*walked.values()], None)
        in_data = layout.in_memory(own, _kept(self.data.walks, data, self._lengths), self._sharing, threads)
        code, data = _numbered(code, walked), _numbered(data, own)
        stages = [
            each.stage(self.code.walks, *pair, self.extras)
            for each, pair in zip(self.planners, zip(code, data, strict=True), strict=True)
        ]
        scales = np.array([[each.crowding] for each in stages])
        rates = [each.rates for each in code] / scales, [each.rates for each in data] / scales
        tick = round(1000 * self._tick)
        return Program(
            self.instructions, tick, stages, in_data, in_code, self._blocks, rates, self.extras.proposal
        )

    def learn(self, program: Program, instructions: int, got: Sequence[Phase]) -> None:
        """`got` is each phase of a run of `program` that was told to last so many instructions."""
        excess = self._measured_excess = sum(each.instructions for each in got) / instructions
        for side, rates in zip((self.code, self.data), program.rates, strict=True):
            side.learn(rates, self.shares * instructions / 1000, got, excess)
        budget = self.planners[0].budget
        for planner, stage, found in zip(self.planners, program.stages, got, strict=True):
            planner.learn(stage, found, excess)
        self.excess = excess * self.planners[0].budget / budget

    def expected(self) -> tuple[dict[str, float], float]:
        """The last try's misses at its full length, and its mean error on the other designs."""
        counts, errors, weights = dict.fromkeys(("l1i_mpki", "l1d_mpki", "llc_mpki"), 0.0), [], []
        for side in (self.code, self.data):
            wanted, found = self.shares @ side.wanted, side.expected() / self._measured_excess
            errors += [*np.abs(found - wanted) / (wanted + FLOOR)]
            weights += [0 if each.count else each.weight**2 for each in side.designs]
            for design, rate, aim in zip(side.designs, found, wanted, strict=True):
                if design.count:
                    counts[design.count] += rate + self._whole.counts.get(design.count, aim) - aim
        counts["llc_mpki"] -= self.code.lacking
        return counts, float(np.average(np.minimum(errors, 1), weights=weights))


def _traffic(side: Locality, phase: int) -> Traffic:
    return Traffic(side.walks, side.rates[phase], side.farness(phase))


def _kept(walks: Sequence[Walk], tapes: Sequence[Tape], lengths: Sequence[float]) -> dict[int, Walk]:
    """The walks that the program has. Endless ones are as long as it needs."""
    consumed = np.array(lengths) @ [each.rates for each in tapes]
    return {
        at: replace(walk, tiles=math.ceil(consumed[at] / walk.tile + 0.01)) if walk.endless else walk
        for at, walk in enumerate(walks)
        if consumed[at] or not walk.shape.rivals
    }


def _numbered(tapes: Sequence[Tape], kept: Iterable[int]) -> list[Tape]:
    """With the walks' numbers in the program."""
    numbers = {IDLE: 0} | {at: number for number, at in enumerate(kept, 1)}
    return [replace(each, visits=[numbers[at] for at in each.visits]) for each in tapes]
