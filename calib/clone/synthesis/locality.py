"""One side's walks, and the rate of each in each phase."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from calib.clone.synthesis.choosing import Chooser
from calib.clone.synthesis.descent import Model, descend
from calib.clone.synthesis.designs import FLOOR, Design, Vector, misses_in, within_memory
from calib.clone.synthesis.footprints import Footprints, Matrix, Prediction, Turns, intervals_of
from calib.clone.synthesis.sides import Side
from calib.clone.synthesis.walks import LINE, Walk
from calib.core.causes import DISTANCES, Phase

MOST_WALKS, MOST_CONFLICTS = 180, 60  # a tape's entry is a byte
OF_A_PHASE, OF_THE_WHOLE = 0.5, 0.2  # a phase's weight, and the whole run's misses that are its floor
SLIGHT_GAP, SHIFTED = 0.02, 5
SMALLEST_RESIZED = 512  # lines
QUICKER, MOST_TRIMMED = 1.15, 1.2


class Locality:
    """`lengths` are the clone's phases'. `rates` has a row for each, and a column for each of `walks`.

    Each phase has its own code. All walk the same data, since one uses what another touched first.
    """

    def __init__(
        self, side: Side, whole: Phase, phases: Sequence[Phase], lengths: Vector, designs: list[Design]
    ) -> None:
        self.side, self._phases, self._lengths, self._shares = side, phases, lengths, lengths / lengths.sum()
        self.designs = designs
        self._model = Footprints(self.designs, side.backdrop)
        most = [within_memory(each, side.name, lengths.sum()) for each in self.designs]
        self.wanted = np.minimum([misses_in(each, side.name, self.designs) for each in phases], most)
        by_size = sorted(enumerate(designs), key=lambda pair: pair[1].sets * pair[1].ways)
        self._largest = {each.line: at for at, each in by_size}
        self._surprise = np.zeros_like(self.wanted)
        self._floors = FLOOR + OF_THE_WHOLE * (self._shares @ self.wanted) * (len(phases) > 1)
        stretches = [*zip(phases, lengths, strict=True)] if side.is_code else [(whole, lengths.sum())]
        self._choosers = [
            Chooser(side, self.designs, *each, MOST_WALKS // len(stretches)) for each in stretches
        ]
        self._conflicts = self._choosers[int(np.argmax([each[1] for each in stretches]))].conflicts()
        self.walks: list[Walk] = []
        self.rates: Matrix = np.zeros((len(phases), 0))

    def choose_walks(self, steps: int) -> None:
        if len(self._choosers) == 1:
            wanted, surprise = self._shares @ self.wanted, self._shares @ self._surprise
            walks, rates = self._choosers[0].choose(
                self._conflicts, wanted, surprise, 0 * wanted + FLOOR, steps
            )
            self.walks, self.rates = [*walks, *self._conflicts], np.tile(rates, (len(self._phases), 1))
            distances = np.clip(self.distances(0) / 1.2, 96, DISTANCES[-1])
            reuses = (each.reuse(self.side.name, LINE) for each in self._phases)
            missed = np.array([[each.at_distance(far) for far in distances] for each in reuses]) + 1e-6
            self.rates *= missed / (self._shares @ missed)
        else:
            chosen = [
                each.choose(self._conflicts, wanted, surprise, self._floors, steps)
                for each, wanted, surprise in zip(self._choosers, self.wanted, self._surprise, strict=True)
            ]
            self.walks = [*(walk for walks, _ in chosen for walk in walks), *self._conflicts]
            own = block_diag(*(rates[None, : len(walks)] for walks, rates in chosen))
            self.rates = np.hstack([own, [rates[len(walks) :] for walks, rates in chosen]])
        self.choose_rates(3, 1)

    def choose_rates(self, steps: int, own: float, dearer: float = np.inf) -> None:
        """The walks keep their sizes and places. `own` weighs the design that was profiled the more.

        A phase's walks may come to take so many instructions `dearer`.
        """
        whole, costs = self._shares @ self.wanted, self.side.costs(self.walks)
        most = self.rates @ costs + dearer
        for phase in [*np.argsort(self._shares)] * (1 if len(self._shares) == 1 else 2):
            model = self._model_of(phase)
            aim = self.side.aim(self.designs, whole, self._surprise[phase], self.walks)
            aim.weights[:, [bool(each.count) for each in self.designs]] *= own
            if (share := self._shares[phase]) < 1:
                # The whole run comes first, so a phase also makes up for what the others cannot match.
                others = self.expected() / share - model.misses(self.rates[phase])
                aim = replace(
                    aim,
                    misses=np.array([whole / share, self.wanted[phase]]),
                    surprise=np.array([others, self._surprise[phase]]),
                    floors=np.array([aim.floors[0] / share, self._floors]),
                    weights=aim.weights * [[1], [OF_A_PHASE * share**0.5]],
                    costs=aim.costs * share**0.25,
                )
            change = descend(model, self.rates[phase], aim, steps) - self.rates[phase]
            left = most[phase] - self.rates[phase] @ costs
            self.rates[phase] += (
                change * min(1, max(0, left) / max(1e-9, change @ costs)) if change @ costs > 0 else change
            )
        used = self._shares @ self.rates * [bool(each.shape.rivals) for each in self.walks]
        self.rates[:, [at for at in np.argsort(-used)[MOST_CONFLICTS:] if used[at]]] = 0

    @property
    def lacking(self) -> float:
        """The first touches that it is short of."""
        at = self._largest[LINE]
        return float(self._shares @ self.wanted[:, at] - self.expected()[at])

    def trim(self, made_up: float = 0) -> None:
        """Matches the profiled design alone. When all walks go faster together, no distance changes.

        The last level's misses are `made_up` for the other side's.
        """
        far = np.zeros(self.rates.shape, dtype=bool)
        if (last := self.designs[1]).count:
            far = np.array([self.distances(at) > last.sets * last.ways for at in range(len(self.rates))])
            self._trim_last_level(far, self._shares @ self.wanted[:, 1] + made_up - self.expected()[1])
        self._shift_first_level()
        before = self.expected()[0]
        self.rates[~far] *= MOST_TRIMMED
        rise = max(1e-9, self.expected()[0] - before) / (MOST_TRIMMED - 1)
        change = np.clip(
            (self._shares @ self.wanted[:, 0] - before) / rise, 1 / MOST_TRIMMED - 1, MOST_TRIMMED - 1
        )
        self.rates[~far] *= (1 + change * (rise > before / 5)) / MOST_TRIMMED

    def _shift_first_level(self) -> None:
        """Closes most of its gap by the rates that change the other designs' misses least."""
        whole = self._shares @ self.wanted
        for phase in np.argsort(-self._shares * self.wanted[:, 0])[:2]:
            model, share, found = self._model_of(phase), self._shares[phase], self.expected()
            if abs(found[0] - whole[0]) < SLIGHT_GAP * (whole[0] + FLOOR):
                break
            others = found / share - model.misses(self.rates[phase])
            aim = self.side.aim(self.designs, np.append(whole[0], found[1:]) / share, others, self.walks)
            aim.weights[:, 0] *= SHIFTED
            aim = replace(aim, floors=aim.floors / share, costs=0 * aim.costs, free=self.rates[phase] > 0)
            self.rates[phase] = descend(model, self.rates[phase], aim, 2) if aim.free.any() else 0

    def _model_of(self, phase: int) -> Model:
        return Model(
            partial(self._misses_in, phase, self.rates, self._lengths), partial(self._predict, phase)
        )

    def _trim_last_level(self, far: NDArray[np.bool_], gap: float) -> None:
        """The `far` walks miss there at every access, and the others at their first touches."""
        of_far = self._shares @ (self.rates * far).sum(axis=1)
        if of_far > 2 * abs(gap):
            self.rates[far] *= 1 + gap / of_far
            return
        covered, lines = self._lengths @ self.rates, gap * self._lengths.sum()
        lapped = [
            at
            for at, x in enumerate(self.walks)
            if SMALLEST_RESIZED < x.lines < covered[at] and not x.endless
        ]
        for at in sorted(lapped, key=lambda at: -self.walks[at].lines):
            walk, unit = self.walks[at], self.walks[at].tile * self.walks[at].shape.columns
            units = round(
                np.clip(lines, -walk.lines / 4, min(walk.lines / 4, covered[at] - walk.lines)) / unit
            )
            self.walks[at] = replace(walk, tiles=walk.tiles + units * walk.shape.columns)
            lines -= units * unit

    def learn(self, rates: Matrix, lengths: Vector, got: Sequence[Phase], excess: float) -> None:
        """From a run with those rates and `lengths`.

        The largest cache shows the surprise in first touches, which a longer run dilutes.
        """
        found = excess * np.array([misses_in(each, self.side.name, self.designs) for each in got])
        surprise = found - self._misses(rates, lengths)
        first = surprise[:, [self._largest[each.line] for each in self.designs]]
        self._surprise = surprise - first * (1 - lengths.sum() / self._lengths.sum())
        self.rates = rates.copy()

    def expected(self) -> Vector:
        """Each design's misses over the whole run, as far as what was learnt can tell."""
        found: Vector = np.maximum(
            0, self._shares @ (self._misses(self.rates, self._lengths) + self._surprise)
        )
        return found

    def distances(self, phase: int) -> Vector:
        """Each walk's reuse distance, in lines."""
        rates, periods = self.rates[phase], self._periods_at(self.rates[phase])
        plain = np.array([not each.shape.rivals for each in self.walks])
        found: Vector = np.minimum.outer(periods, periods) @ (rates * plain)
        return np.where([each.endless for each in self.walks], np.inf, found * plain)

    def farness(self, phase: int) -> Vector:
        """As `distances`, but with no bound for a walk whose misses are mostly first touches."""
        is_mostly_first = self._periods_at(self.rates[phase]) > self._lengths.sum() / 2
        return np.where(is_mostly_first & (self.distances(phase) > 0), np.inf, self.distances(phase))

    def _misses(self, rates: Matrix, lengths: Vector) -> Matrix:
        return np.array([self._misses_in(at, rates, lengths, each) for at, each in enumerate(rates)])

    def _misses_in(self, phase: int, earlier: Matrix, lengths: Vector, rates: Vector) -> Vector:
        return self._model.misses(self._turns(phase, earlier, lengths, rates), rates, lengths[phase])

    def _turns(self, phase: int, earlier: Matrix, lengths: Vector, rates: Vector) -> Turns:
        lines = np.array([np.inf if each.endless else each.lines for each in self.walks])
        untouched = np.maximum(0, 1 - lengths[:phase] @ earlier[:phase] / lines)
        intervals = intervals_of(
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
        return np.asarray(np.minimum(longest, lines / np.maximum(rates, 1e-12)))
