"""The record of one way through a kernel, which stays short however long its loops are."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from calib.backends.cuda.prover.flaw import NotFollowed
from calib.backends.cuda.prover.graph import Detour
from calib.backends.cuda.prover.laps import Step, strides, trips_alike
from calib.backends.cuda.prover.meaning import State, Value, apply


class Piece(NamedTuple):
    """Instructions that run in a row, or else those of a `detour`, which may run any number of times."""

    places: range | tuple[int, ...]
    detour: bool = False


MASKED = Piece(())  # counts the operations that a predicate switched off


@dataclass
class Stretch:
    """What runs from one clock read, at `opened`, to the next.

    `path` is in order, with each loop cut to its first few trips and its last. `counts` has every trip.
    `detours` is by the branch that could not be decided.
    """

    opened: int | None = None
    path: list[Piece] = field(default_factory=list)
    counts: Counter[Piece] = field(default_factory=Counter)
    detours: dict[int, Detour] = field(default_factory=dict)
    descriptors: set[Value | None] = field(default_factory=set)

    def copy(self) -> "Stretch":
        return Stretch(self.opened, [*self.path], self.counts.copy(), {**self.detours}, {*self.descriptors})


class _Lap(NamedTuple):
    """How things stood at the top of a loop, and the trip that led there."""

    path_at: int
    steps_at: int
    counts: dict[Piece, int]
    state: State
    earlier_state: State
    path: list[Piece]
    steps: list[Step]


@dataclass
class Run:
    """The way that `threads` take through the kernel. They stand at `at`."""

    threads: tuple[int, ...]
    state: State
    at: int = 0
    stretches: list[Stretch] = field(default_factory=lambda: [Stretch()])
    laps: dict[int, _Lap] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    def fork(self, threads: tuple[int, ...], at: int) -> "Run":
        return Run(threads, dict(self.state), at, [*self.stretches[:-1], self.stretches[-1].copy()])

    def note(self, piece: Piece) -> None:
        self.stretches[-1].path.append(piece)
        self.stretches[-1].counts[piece] += 1

    def close_lap(self) -> None:
        """At the top of a loop: drops a trip that only repeats the path, and leaps over those that will."""
        stretch, last = self.stretches[-1], self.laps.get(self.at)
        if last and last.state == self.state:
            raise NotFollowed("one of its loops never ends")
        path, steps = (stretch.path[last.path_at :], self.steps[last.steps_at :]) if last else ([], [])
        self.laps = {top: lap for top, lap in self.laps.items() if top < self.at}
        if last and path == last.path:
            if stretch.path[max(0, last.path_at - 2 * len(path)) : last.path_at] == path * 2:
                del stretch.path[last.path_at :]
                self.laps = {top: lap for top, lap in self.laps.items() if lap.path_at <= last.path_at}
            if self._leap(last, steps):
                steps, last = [], None
        standing = len(stretch.path), len(self.steps), dict(stretch.counts), dict(self.state)
        self.laps[self.at] = _Lap(*standing, last.state if last else {}, path, steps)

    def _leap(self, last: _Lap, steps: list[Step]) -> bool:
        moving = strides(last.earlier_state, last.state, self.state)
        trips = trips_alike(last.steps, steps) if moving else 0
        if not moving or not trips:
            return False
        for place, stride in moving.items():
            self.state[place] = apply(lambda value, by: value + by, [self.state[place], trips * stride])
        counts = self.stretches[-1].counts
        for piece, times in counts.items():
            counts[piece] = times + trips * (times - last.counts.get(piece, 0))
        # An outer loop may leap over this one only if it starts from the same values every time.
        self.steps.append(Step(-1, "other", [trips, *(value for step in steps for value in step.values)]))
        return True
