"""Chooses the walks, and each phase's rates, that miss as the original does on every design."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from calib.clone.synthesis import walks
from calib.clone.synthesis.descent import Aim, Model, descend, solved
from calib.clone.synthesis.designs import FLOOR, Vector, designs_for, misses_in, within_memory
from calib.clone.synthesis.footprints import STEPS, Backdrop, Clock, Footprints, Matrix, Prediction, Turns
from calib.clone.synthesis.walks import DATA_TILE, DENSE_BURST, LINE, Walk
from calib.core.causes import DISTANCES, LINES, Phase
from calib.core.profile import Geometry

SMALLEST_FOOTPRINT = 48
MOST_CONFLICTS = 60
SLIGHT = 0.015  # a walk's share of the misses at its distance, below which it is left out
CONSISTENT, OF_A_PHASE = 2, 0.5
AFFORDABLE = 330  # of a thousand instructions
FEWEST_VISITS = 0.05
QUICKER = 1.15


@dataclass(frozen=True)
class Side:
    """The code or the data. A visit takes `tile` lines or so, and costs instructions: its own, and a line's."""

    name: str
    tile: int
    visit_cost: float
    line_cost: float
    backdrop: Backdrop


class Locality:
    """`lengths` are the clone's phases'. `rates` has a row for each, and a column for each of `walks`."""

    def __init__(
        self, side: Side, whole: Phase, phases: Sequence[Phase], lengths: Vector, geometry: Geometry
    ) -> None:
        self.side, self._lengths, self._whole = side, lengths, whole
        self.designs = designs_for(side.name, geometry, whole)
        self._model = Footprints(self.designs, side.backdrop)
        self.wanted = np.array([misses_in(each, side.name, self.designs) for each in phases])
        most = np.array([within_memory(each, side.name, lengths.sum()) for each in self.designs])
        self.wanted = np.minimum(self.wanted, most)
        self._surprise = np.zeros_like(self.wanted)
        self._shares = lengths / lengths.sum()
        self._clocks = {line: Clock(whole.reuse(side.name, line)) for line in LINES}
        self._reuses = [each.reuse(side.name, LINE) for each in phases]
        most = DATA_TILE if side.name == "data" else None
        self._used, own_ways = 1.0, self.designs[0].ways
        self._conflicts = [walks.conflict_walk(x, self._halves(0), most) for x in walks.conflicts(own_ways)]
        self._candidates, self._periods = self._candidates_for(float(lengths.sum()))
        self._grown: Vector | None = None
        self.walks: list[Walk] = []
        self.rates: Matrix = np.zeros((len(phases), 0))

    def choose_walks(self, steps: int) -> None:
        """For the whole run. Each candidate has its period, so its rate settles its size.

        Sizes are whole tiles. The coarsest shapes are rounded first, and the others make up for that.
        """
        every, length = [*self._candidates, *self._conflicts], float(self._lengths.sum())
        periods = np.concatenate([self._periods, np.full(len(self._conflicts), 1e-3)])
        usual = 0.1 * self._clocks[LINE].missing(periods)
        usual[len(self._candidates) :] = 0.03 * self.wanted[:, 0].mean() + 1e-6

        def turns(rates: Vector) -> Turns:
            intervals = _intervals(every, np.where(rates > 0, rates, usual), length)
            return Turns(every, periods, intervals, np.ones(len(every)), rates > 0)

        model = Model(
            lambda x: self._model.misses(turns(x), x, length),
            lambda x: self._model.predict(turns(x), x, length),
        )
        aim = self._aim(self._shares @ self.wanted, self._shares @ self._surprise, every)
        if self._grown is None:
            none = np.zeros(len(every))
            linear, scales = (
                self._model.predict(turns(none), none, length, self._clocks),
                (aim.weights / (aim.misses + FLOOR))[0],
            )
            rows = np.vstack([scales[:, None] * linear.slopes, aim.costs, CONSISTENT * linear.growth])
            changes = np.concatenate(
                [scales * (aim.misses[0] - linear.misses), [0], CONSISTENT * (1 - linear.filled)]
            )
            self._grown = solved(rows, changes, none, aim.free)
        rates = self._grown = descend(model, self._grown, aim, steps)
        # The 32-byte lines say how much of each line is used, which the rates cannot change.
        errors, weights = aim.errors(model.misses(rates))[0], aim.weights[0] * np.minimum(1, aim.misses[0])
        half, full = (
            np.average(errors, weights=1e-9 + weights * [each.line == line for each in self.designs])
            for line in (LINE // 2, LINE)
        )
        self._used *= math.exp(full - half)
        every[:] = [
            replace(walk, halves=self._halves(period)) for walk, period in zip(every, periods, strict=True)
        ]
        self._candidates, self._conflicts = every[: len(self._candidates)], every[len(self._candidates) :]
        chosen = {}
        for is_next in (
            lambda x: x.columns > 4,
            lambda x: x.columns > 1,
            lambda x: not x.is_dense,
            lambda _: True,
        ):
            among = [at for at, walk in enumerate(self._candidates) if aim.free[at] and is_next(walk.shape)]
            rounded = self._rounded(among, rates)
            rates, aim.free[among] = rates.copy(), False
            rates[among] = 0
            for at, (walk, rate) in rounded.items():
                chosen[at], rates[at], periods[at] = walk, rate, length if walk.endless else walk.lines / rate
            rates = descend(model, rates, aim, 2 * bool(among))
        order = sorted(chosen, key=periods.__getitem__)
        self.walks = [*(chosen[at] for at in order), *self._conflicts]
        self.rates = np.tile(
            rates[[*order, *range(len(self._candidates), len(every))]], (len(self._lengths), 1)
        )
        distances = np.minimum(self.distances(0), DISTANCES[-1])
        missed = (
            np.array([[each.at_distance(max(96, far / 1.2)) for far in distances] for each in self._reuses])
            + 1e-6
        )
        self.rates *= missed / (self._shares @ missed)
        self.choose_rates(3, 1)

    def choose_rates(self, steps: int, own: float) -> None:
        """The walks keep their sizes and places. `own` weighs the design that was profiled the more."""
        whole = self._shares @ self.wanted
        for phase in [*np.argsort(self._shares)] * (1 if len(self._shares) == 1 else 2):
            model = Model(
                partial(self._misses_in, phase, self.rates, self._lengths), partial(self._predict, phase)
            )
            aim = self._aim(whole, self._surprise[phase], self.walks, own)
            if (share := self._shares[phase]) < 1:
                # The whole run comes first, so a phase also makes up for what the others cannot match.
                others = self.expected() / share - model.misses(self.rates[phase])
                aim = replace(
                    aim,
                    misses=np.array([whole / share, self.wanted[phase]]),
                    surprise=np.array([others, self._surprise[phase]]),
                    floors=np.array([aim.floors[0] / share, FLOOR + 0.2 * whole]),
                    weights=aim.weights * [[1], [OF_A_PHASE * share**0.5]],
                    costs=aim.costs * share**0.25,
                )
            self.rates[phase] = descend(model, self.rates[phase], aim, steps)
        used = self._shares @ self.rates * [bool(each.shape.rivals) for each in self.walks]
        self.rates[:, [at for at in np.argsort(-used)[MOST_CONFLICTS:] if used[at]]] = 0

    def learn(self, rates: Matrix, lengths: Vector, got: Sequence[Phase], excess: float) -> None:
        """From a run with those rates and `lengths`. If it was short, more of its misses were first touches."""
        found = excess * np.array([misses_in(each, self.side.name, self.designs) for each in got])
        short, full = self._misses(rates, lengths), self._misses(rates, self._lengths)
        self._surprise = (found - short) * np.minimum(1, (full + FLOOR / 4) / (short + FLOOR / 4))
        self.rates = rates.copy()

    def expected(self) -> Vector:
        """Each design's misses over the whole run, as far as what was learnt can tell."""
        found: Vector = self._shares @ (self._misses(self.rates, self._lengths) + self._surprise)
        return found

    def distances(self, phase: int) -> Vector:
        """Each walk's reuse distance, in lines."""
        rates, periods = self.rates[phase], self._periods_at(self.rates[phase])
        plain = np.array([not each.shape.rivals for each in self.walks])
        found: Vector = np.minimum.outer(periods, periods) @ (rates * plain)
        return np.where([each.endless for each in self.walks], np.inf, found * plain)

    def _misses(self, rates: Matrix, lengths: Vector) -> Matrix:
        return np.array([self._misses_in(at, rates, lengths, each) for at, each in enumerate(rates)])

    def _misses_in(self, phase: int, earlier: Matrix, lengths: Vector, rates: Vector) -> Vector:
        return self._model.misses(self._turns(phase, earlier, lengths, rates), rates, lengths[phase])

    def _turns(self, phase: int, earlier: Matrix, lengths: Vector, rates: Vector) -> Turns:
        lines = np.array([np.inf if each.endless else each.lines for each in self.walks])
        untouched = np.maximum(0, 1 - lengths[:phase] @ earlier[:phase] / lines)
        intervals = _intervals(
            self.walks, np.where(rates > 0, rates, 0.03 * self.wanted[phase, 0]), lengths[phase]
        )
        return Turns(self.walks, self._periods_at(rates), intervals, untouched, rates > 0)

    def _predict(self, phase: int, rates: Vector) -> Prediction:
        """Its slopes are for a walk that goes faster over the same lines."""
        sized = np.flatnonzero([not (each.shape.rivals or each.endless) for each in self.walks])
        turns = self._turns(phase, self.rates, self._lengths, rates).of(
            np.append(np.arange(len(rates)), sized)
        )
        turns.periods[len(rates) :] /= QUICKER
        turns.intervals[len(rates) :] /= QUICKER
        both = self._model.predict(turns, np.append(rates, np.zeros(len(sized))), self._lengths[phase])
        now, quicker = np.split(np.vstack([both.slopes, both.growth]), [len(rates)], axis=1)
        now[:, sized] = (QUICKER * quicker - now[:, sized]) / (QUICKER - 1)
        return Prediction(both.misses, now[: len(both.misses)], now[len(both.misses) :], both.filled)

    def _periods_at(self, rates: Vector) -> Vector:
        longest = 64 * self._lengths.sum()
        lines = np.array([np.inf if each.endless else each.lines for each in self.walks])
        return np.minimum(longest, lines / np.maximum(rates, 1e-12))

    def _aim(self, misses: Vector, surprise: Vector, among: Sequence[Walk], own: float = 1) -> Aim:
        visited = np.array([each.visited for each in among])
        costs = (
            self.side.line_cost * (DATA_TILE if self.side.name == "data" else visited) + self.side.visit_cost
        ) / visited
        weights = np.array([each.weight * (own if each.count else 1) for each in self.designs])
        usual = max(
            min(AFFORDABLE, 10 * self.side.line_cost * (misses.max() + 1)),
            2 * self.side.line_cost * misses[0],
        )
        floors, free = np.full((1, len(misses)), FLOOR), np.ones(len(among), dtype=bool)
        return Aim(misses[None], surprise[None], floors, weights[None], costs / usual, free)

    def _candidates_for(self, length: float) -> tuple[list[Walk], Vector]:
        """Each shape, at periods from that of the smallest footprint to the whole run."""
        clock = self._clocks[LINE]
        shortest, top = (
            min(clock.time_for(SMALLEST_FOOTPRINT), length / 256),
            round(STEPS * math.log2(length)),
        )
        found = []
        for number, shape in enumerate((*walks.PLAIN, *walks.IN_COLUMNS * (self.side.name == "data"))):
            for grade in range(math.floor(STEPS * math.log2(shortest)), top + 1):
                period, is_endless = 2 ** (grade / STEPS), grade == top and shape.columns == 1
                fits = clock.lines_in(period) > 2 * self.side.tile * shape.columns or shape.columns == 1
                if fits and (shape.is_dense or grade == top or (grade + number) % 2):
                    is_slow = shape.is_dense and self.side.name == "data" and clock.lines_in(period) > 2048
                    walk = Walk(
                        shape,
                        self.side.tile,
                        1,
                        self._halves(period),
                        1,
                        DENSE_BURST if is_slow else 1,
                        is_endless,
                    )
                    found.append((walk, length if is_endless else period))
        return [walk for walk, _ in found], np.array([period for _, period in found])

    def _halves(self, period: float) -> float:
        """As the original's lines that come back after about that time."""
        around = max(period, self._clocks[LINE].time_for(128)) * np.array([0.4, 2.5])
        halves, lines = (self._clocks[line].missing(around) @ [1, -0.8] for line in (LINE // 2, LINE))
        return float(np.clip(self._used * halves / lines, 1, 2))

    def _rounded(self, among: Sequence[int], rates: Vector) -> dict[int, tuple[Walk, float]]:
        """Quickest first. What is too little for a walk goes to the next of its shape, if that is not far off."""
        found: dict[int, tuple[Walk, float]] = {}
        missing = self._clocks[LINE].missing(self._periods)
        for shape, ats in groupby(among, lambda at: self._candidates[at].shape):
            rate = lines = 0.0
            for at in (each for each in ats if rates[each] > 0):
                walk, tile = self._candidates[at], self.side.tile
                kept = lines > rate * self._periods[at] / 4
                rate, lines = kept * rate + rates[at], kept * lines + rates[at] * self._periods[at]
                if self.side.name == "code" and not walk.endless:
                    tile = shape.run * max(1, round(lines / max(1, round(lines / tile)) / shape.run))
                elif shape.columns == 1 and not (walk.endless or shape.is_dense) and lines < 6 * tile:
                    tile = (
                        shape.run * max(1, round(lines / math.ceil(lines / tile - 0.1 or 1e-9) / shape.run))
                        if lines > 2
                        else tile
                    )
                    tile = min(tile, self.side.tile)
                burst = walk.burst
                while walk.endless and tile % (2 * shape.run) == 0 and rate < tile * FEWEST_VISITS:
                    tile, burst = tile // 2, burst * 2  # so that a tape can give so low a rate closely
                tiles = round(lines / tile / shape.columns) * shape.columns
                matters = rate > SLIGHT * (missing[at] + FLOOR)
                if matters and ((tiles and lines > 3) or walk.endless):
                    walk = replace(walk, tile=tile, tiles=max(1, tiles), burst=burst)
                    found[at], rate, lines = (walk, rate), 0, 0
        return found


def _intervals(among: Sequence[Walk], rates: Vector, length: float) -> Vector:
    return np.minimum(
        length, np.array([each.visited * each.burst for each in among]) / np.maximum(rates, 1e-9)
    )
