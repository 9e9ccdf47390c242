"""Chooses walks whose misses are those of a stretch of the original, on every design."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from calib.clone.synthesis import walks
from calib.clone.synthesis.descent import Aim, Model, descend, solved
from calib.clone.synthesis.designs import FLOOR, Design, Vector
from calib.clone.synthesis.footprints import STEPS, Clock, Footprints, Turns, intervals_of
from calib.clone.synthesis.sides import Side
from calib.clone.synthesis.walks import DENSE_BURST, LINE, Shape, Walk
from calib.core.causes import LINES, PAGE, Phase

SMALLEST_FOOTPRINT, SLOW_FOOTPRINT = 48, 2048
SLIGHT = 0.015  # a walk's share of the misses at its distance, below which it is left out
CONSISTENT = 2  # the weight of the first guess's having the original's footprints
FEWEST_VISITS, FEWEST_LINES = 0.05, {"code": 9, "data": 4}
HALVES = (1, 1.25, 1.5, 1.75, 2)
# The order in which shapes are rounded to whole tiles. The finer ones make up for the coarser.
COARSENESS = (lambda x: x.columns > 4, lambda x: x.columns > 1, lambda x: not x.is_dense, lambda _: True)


class Chooser:
    """Each candidate has a shape and a period, so its rate settles its size."""

    def __init__(self, side: Side, designs: Sequence[Design], phase: Phase, length: float, most: int) -> None:
        self._side, self._designs, self._length, self._most = side, designs, length, most
        self._model = Footprints(designs, side.backdrop)
        self._clocks = {line: Clock(phase.reuse(side.name, line)) for line in LINES}
        self._candidates, self._periods = self._candidates_for()
        self._grown: Vector | None = None
        # The rate at which each would be all of the misses at its distance, of lines or of pages.
        runs, pitches, columns = np.array(
            [(x.shape.run, x.shape.pitch, x.shape.columns) for x in self._candidates]
        ).T
        pages = (
            self._clocks[PAGE].missing(self._periods / columns) * runs * np.maximum(1, PAGE / LINE / pitches)
        )
        self._beside = np.minimum(self._clocks[LINE].missing(self._periods), pages) + FLOOR

    def conflicts(self) -> list[Walk]:
        shapes = walks.conflicts(self._designs[0].ways)
        return [walks.conflict_walk(each, self._halves(0), self._side.is_code) for each in shapes]

    def choose(
        self, conflicts: Sequence[Walk], misses: Vector, surprise: Vector, floors: Vector, steps: int
    ) -> tuple[list[Walk], Vector]:
        """The walks, quickest first. The rates are theirs, and then the conflicts'."""
        every, plain = [*self._candidates, *conflicts], len(self._candidates)
        periods = np.concatenate([self._periods, np.ones(len(conflicts))])
        usual = np.append(
            0.1 * self._clocks[LINE].missing(self._periods), [0.03 * misses[0]] * len(conflicts)
        )

        def turns(rates: Vector) -> Turns:
            intervals = intervals_of(every, np.where(rates > 0, rates, usual), self._length)
            return Turns(every, periods, intervals, np.ones(len(every)), rates > 0)

        model = Model(
            lambda rates: self._model.misses(turns(rates), rates, self._length),
            lambda rates: self._model.predict(turns(rates), rates, self._length),
        )
        aim = replace(self._side.aim(self._designs, misses, surprise, every), floors=floors[None])
        if self._grown is None:
            self._grown = self._first_guess(turns(np.zeros(len(every))), aim)
        self._grown = descend(model, self._grown, aim, steps // 2)
        self._choose_halves(every, periods, model, aim)
        rates = self._grown = descend(model, self._grown, aim, steps - steps // 2)
        chosen = {}
        for is_next in COARSENESS:
            among = [at for at in range(plain) if aim.free[at] and is_next(every[at].shape)]
            rounded, rates = self._rounded(among, rates), rates.copy()
            rates[among], aim.free[among] = 0, False
            for at, (walk, rate) in rounded.items():
                chosen[at], rates[at] = walk, rate
                periods[at] = self._length if walk.endless else walk.lines / rate
            rates = descend(model, rates, aim, 2 * bool(among))
        matter = rates[:plain] / self._beside
        order = sorted(sorted(chosen, key=lambda at: -matter[at])[: self._most], key=periods.__getitem__)
        return [chosen[at] for at in order], np.append(rates[order], rates[plain:])

    def _first_guess(self, turns: Turns, aim: Aim) -> Vector:
        none, scales = np.zeros(len(turns.walks)), (aim.weights / (aim.misses + aim.floors))[0]
        linear = self._model.predict(turns, none, self._length, self._clocks)
        rows = np.vstack([scales[:, None] * linear.slopes, aim.costs, CONSISTENT * linear.growth])
        changes = [scales * (aim.misses[0] - linear.misses), [0], CONSISTENT * (1 - linear.filled)]
        return solved(rows, np.concatenate(changes), none, aim.free)

    def _choose_halves(self, every: list[Walk], periods: Vector, model: Model, aim: Aim) -> None:
        """How much of each line is used, for the quick walks and for the slower. Only short lines show it."""
        assert self._grown is not None
        rates, plain = self._grown, len(self._candidates)
        lines = np.interp(self._periods, self._clocks[LINE].times, self._clocks[LINE].lines)
        for least, most in ((0, 300), (300, 1200), (1200, SLOW_FOOTPRINT * 8)):
            group = np.flatnonzero((least < lines) & (lines <= most))
            running, misfits = [at for at in group if rates[at]], {}
            for halves in HALVES if running else ():
                for at in running:
                    every[at] = replace(every[at], halves=halves)
                misfits[halves] = aim.misfit(rates, model.misses(rates))
            for at in group if running else ():
                every[at] = replace(every[at], halves=min(misfits, key=misfits.__getitem__))
        self._candidates = every[:plain]

    def _candidates_for(self) -> tuple[list[Walk], Vector]:
        """Each shape, at periods from that of the smallest footprint to the whole run."""
        clock, side, top = self._clocks[LINE], self._side, round(STEPS * math.log2(self._length))
        shortest = min(clock.time_for(SMALLEST_FOOTPRINT), self._length / 256)
        grid = {grade: 2 ** (grade / STEPS) for grade in range(math.floor(STEPS * math.log2(shortest)), top)}
        grid[top] = self._length
        at_grade = {grade: (clock.lines_in(period), self._halves(period)) for grade, period in grid.items()}
        found = []
        for number, shape in enumerate(walks.PLAIN if side.is_code else (*walks.PLAIN, *walks.IN_COLUMNS)):
            for grade, (lines, halves) in at_grade.items():
                fits = shape.columns == 1 or lines > 2 * side.tile * shape.columns
                if fits and (shape.is_dense or grade == top or (grade + number) % 2):
                    burst = (
                        DENSE_BURST if shape.is_dense and not side.is_code and lines > SLOW_FOOTPRINT else 1
                    )
                    walk = Walk(shape, side.tile, 1, halves, 1, burst, grade == top and shape.columns == 1)
                    found.append((walk, grid[grade]))
        return [walk for walk, _ in found], np.array([period for _, period in found])

    def _halves(self, period: float) -> float:
        """As the original's lines that come back after about that time."""
        around = max(period, self._clocks[LINE].time_for(128)) * np.array([0.4, 2.5])
        halves, lines = (self._clocks[line].missing(around) @ [1, -0.8] for line in (LINE // 2, LINE))
        return float(np.clip(halves / lines, 1, 2))

    def _rounded(self, among: Sequence[int], rates: Vector) -> dict[int, tuple[Walk, float]]:
        """What is too little for a walk goes to the next slower of its shape, if that is near."""
        found = {}
        for shape, ats in groupby(among, lambda at: self._candidates[at].shape):
            rate = lines = 0.0
            for at in (each for each in ats if rates[each] > 0):
                walk, is_near = self._candidates[at], lines > rate * self._periods[at] / 4
                rate, lines = is_near * rate + rates[at], is_near * lines + rates[at] * self._periods[at]
                tile, burst = self._tile_for(shape, lines) if not walk.endless else walk.tile, walk.burst
                while walk.endless and tile % (2 * shape.run) == 0 and rate < tile * FEWEST_VISITS:
                    tile, burst = tile // 2, burst * 2  # so that a tape can give so low a rate closely
                tiles = round(lines / tile / shape.columns) * shape.columns
                if rate > SLIGHT * self._beside[at] and (
                    (tiles and lines > FEWEST_LINES[self._side.name]) or walk.endless
                ):
                    found[at] = replace(walk, tile=tile, tiles=max(1, tiles), burst=burst), rate
                    rate = lines = 0
        return found

    def _tile_for(self, shape: Shape, lines: float) -> int:
        """A visit to data costs the same however few lines it takes, so few walks take fewer."""
        usual = self._side.tile
        if self._side.is_code:
            return shape.run * max(1, round(lines / max(1, round(lines / usual)) / shape.run))
        if shape.columns > 1 or shape.is_dense or lines > 6 * usual:
            return usual
        tiles = max(1, math.ceil(lines / usual - 0.1))
        return min(usual, shape.run * max(1, round(lines / tiles / shape.run)))
