"""Finishes a clone: measures it, says what is off, corrects for that, and measures again."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calib.clone.runner import Runner
from calib.clone.synthesis.branches import simple_of
from calib.clone.synthesis.program import Program
from calib.clone.synthesis.synthesis import Synthesis
from calib.core.causes import Causes, Phase, whole
from calib.core.profile import MIX
from calib.report.wording import number

MOST_POLISHES, MOST_PACES, REFITTING_STEPS = 3, 4, 4
CLOSE_IN_MISSES, CLOSE_IN_IPC = 0.013, 0.015
SMALLEST_RATE, SMALLEST_SHARE = 0.25, 0.2  # a gap in a smaller figure is weighed against these
TRIAL, COSTLY_MISSES = 110_000_000, 40  # with so many in a thousand, tracing takes twice as long
FASTEST, UNCHAINED, SLOWEST, USUAL_SLOPE = -2.0, -1.0, 1.4, 0.3
PACING, TRIMMING = 0.2, 0.4  # of a timing's time
TIMED_CYCLES, LONGEST_TIMED = 1.2e8, 8
FIRST_STALL, STALLED, WORTH_PACING_AGAIN = 0.03, 0.15, 0.045  # of the cycles
# Cycles in a thousand instructions. More would crowd the rest out.
USUAL_STALL, MOST_TRIM, MOST_STALL = 100, 150, 500
ALWAYS_REACHED = 1.2  # IPC
# For a figure that is too low, and for one that is too high.
MEANINGS = {
    "l1i_mpki": ("the front end is too efficient", "the front end misses too often"),
    "branch_mpki": ("the branches are too predictable", "the branches are too erratic"),
    "l1d_mpki": ("the data is too local", "the data is too scattered"),
    "llc_mpki": ("too little reaches memory", "too much reaches memory"),
    **dict.fromkeys(MIX, ("the mix has too few of these", "the mix has too many of these")),
}


@dataclass(frozen=True)
class Try:
    """`found` is what it should measure at its full length, and `elsewhere` its error on other designs."""

    program: Program
    wanted: Mapping[str, float]
    found: Mapping[str, float]
    elsewhere: float

    @property
    def errors(self) -> dict[str, float]:
        return {
            name: (self.found[name] - value) / max(value, SMALLEST_SHARE if name in MIX else SMALLEST_RATE)
            for name, value in self.wanted.items()
            if name in self.found
        }

    @property
    def misfit(self) -> float:
        weighed = (error * (0.05 if name in MIX else 1) for name, error in self.errors.items())
        return math.hypot(0.4 * self.elsewhere, *weighed)

    def is_within(self, limit: float) -> bool:
        return all(abs(error) < limit for name, error in self.errors.items() if name not in MIX)

    def gaps(self) -> list[str]:
        return [
            f"{MEANINGS[name][int(error > 0)]}: {name} is {number(self.found[name])},"
            f" for {number(self.wanted[name])}"
            for name, error in self.errors.items()
            if abs(error) > (0.15 if name in MIX else CLOSE_IN_MISSES)
        ]


class Search:
    """`wanted` has the figures that the profile really gives."""

    def __init__(
        self, synthesis: Synthesis, runner: Runner, wanted: Mapping[str, float], log: Callable[[str], None]
    ) -> None:
        self.synthesis, self._runner, self._wanted, self._log = synthesis, runner, wanted, log
        self._tries, self._slower, self._ipc = 0, 0.0, wanted.get("ipc")
        self._timed = int(min(synthesis.instructions, TIMED_CYCLES * (self._ipc or 1)))
        # Chaining misses slows a program that waits for memory far more than any other.
        self._slope = USUAL_SLOPE * min(12, max(1, 1 / (self._ipc or 1)) ** 1.5)
        self._trial = min(
            synthesis.instructions, int(TRIAL / (1 + wanted.get("l1d_mpki", 0) / COSTLY_MISSES))
        )

    def draft(self) -> None:
        """The first try shows what the model of the walks leaves out, and they are then chosen again."""
        synthesis = self.synthesis
        synthesis.extras.stall = min(USUAL_STALL, 1000 * FIRST_STALL / self._ipc) if self._ipc else 0
        synthesis.choose_walks(10)
        synthesis.write_routines(0)
        self.measure(is_first=True)
        if self._ipc and self._ipc > ALWAYS_REACHED:
            synthesis.write_routines(UNCHAINED)
            short = self._ipc_of(synthesis.program(), self._timed, PACING, self._ipc) / self._ipc
            if short < 1 - FIRST_STALL * 2:
                self._log(f"  remedy: spend less on the smallest caches, since IPC is {1 - short:.0%} short")
                for each in (synthesis.code, synthesis.data):
                    each.side.affordable *= max(0.65, short)
        self._log("  remedy: choose the walks again, allowing for that")
        synthesis.choose_walks(4)
        synthesis.write_routines(0)

    def finish(self) -> Try:
        if not self._ipc:
            return self._polish(MOST_POLISHES)
        self._pace(self._ipc, MOST_PACES)
        best, error = self._trimmed(self._polish(MOST_POLISHES), self._ipc)
        if abs(error) > WORTH_PACING_AGAIN and (error > 0 or self._slower > FASTEST):
            self._slower = float(np.clip(self._slower + error / self._slope, FASTEST, SLOWEST))
            self._pace(self._ipc, 2)
            again, later_error = self._trimmed(self._polish(2), self._ipc)
            best = again if abs(later_error) + again.misfit < abs(error) + best.misfit else best
        return best

    def _pace(self, ipc: float, most: int) -> None:
        """Lengthens or shortens the chains of dependence until the clone has that IPC."""
        tried: dict[float, float] = {}
        while self._slower not in tried:
            self.synthesis.write_routines(self._slower)
            doubted = ipc * (self._slower <= UNCHAINED)  # since going faster still would cost causes
            found = self._ipc_of(self.synthesis.program(), self._timed, PACING, doubted)
            tried[self._slower] = math.log(found / ipc)
            self._log(
                f"with its chains at {self._slower:+.2f}, its IPC is {number(found)}, for {number(ipc)}"
            )
            if -CLOSE_IN_IPC < tried[self._slower] < np.clip(MOST_STALL * ipc / 1000, CLOSE_IN_IPC, STALLED):
                break
            if len(tried) > 1:
                self._slope = max(USUAL_SLOPE, -np.polyfit([*tried], [*tried.values()], 1)[0])
            if len(tried) == most:
                break
            self._slower = round(float(np.clip(_root(tried, self._slope), FASTEST, SLOWEST)), 3)
        # A clone that is too fast is easily trimmed.
        self._slower = min(tried, key=lambda each: max(tried[each], -8 * tried[each] - FIRST_STALL))
        lacking = 1000 * max(0, 1 - math.exp(-tried[self._slower])) / ipc
        self.synthesis.extras.stall += lacking if self._slower == SLOWEST else min(lacking, MOST_STALL)
        self.synthesis.write_routines(self._slower)

    def _polish(self, most: int) -> Try:
        """Only rates change, so the code and the walks stay where they were measured."""
        tries = [self.measure()]
        while len(tries) < 2 or not tries[-1].is_within(CLOSE_IN_MISSES * (1 + (len(tries) >= most))):
            if len(tries) > most:
                break
            self._log("  remedy: change the rates of the walks and the branches")
            is_refit = len(tries) == 1 and most == MOST_POLISHES
            self.synthesis.choose_rates(REFITTING_STEPS * is_refit)
            if is_refit and self._ipc:  # which changes its speed, and a stall that is planned dilutes nothing
                stall = self._stall_for(self.synthesis.program(), self._ipc)
                self.synthesis.extras.stall = float(
                    np.clip(stall, 1, self.synthesis.extras.stall + MOST_STALL)
                )
            tries.append(self.measure())
        return min(tries, key=lambda each: each.misfit)

    def _trimmed(self, best: Try, ipc: float) -> tuple[Try, float]:
        """With as much stall as gives the whole run its IPC, and the error that is left."""
        wanted = self._stall_for(best.program, ipc)
        stall = float(np.clip(wanted, 1e-3, best.program.stall + MOST_TRIM))
        return replace(best, program=best.program.with_stall(stall)), (wanted - stall) * ipc / 1000

    def _stall_for(self, program: Program, ipc: float) -> float:
        found = self._ipc_of(program, min(program.instructions, LONGEST_TIMED * self._timed), TRIMMING, ipc)
        self._log(f"with {program.stall:.0f} cycles of stall, its IPC is {number(found)}, for {number(ipc)}")
        return program.stall + 1000 * (1 / ipc - 1 / found)

    def _ipc_of(self, program: Program, instructions: int, share: float, doubted: float) -> float:
        """One that falls short of `doubted` is timed again, for longer: a neighbour may have slowed it."""
        found = 0.0
        for longer in (1, 2):
            cycles = self._runner.cycles(program, instructions, longer * share)
            found = max(found, self.synthesis.excess * instructions / cycles)
            if found >= doubted * (1 - 2 * CLOSE_IN_IPC):
                break
        return found

    def measure(self, is_first: bool = False) -> Try:
        program = self.synthesis.program()
        phases = self._runner.phases(program, self._trial)
        self.synthesis.learn(program, self._trial, phases)
        for planner, phase in zip(self.synthesis.planners, phases if is_first else (), strict=False):
            planner.learn_traits(phase)
        expected = self.synthesis.expected()
        found = Try(program, self._wanted, _figures(phases) | expected[0], expected[1])
        self._tries += 1
        self._log(
            f"try {self._tries}: a misfit of {found.misfit:.3f}, and {found.elsewhere:.1%} on other designs"
        )
        for gap in found.gaps():
            self._log(f"  diagnosis: {gap}")
        return found


def _figures(phases: Sequence[Phase]) -> dict[str, float]:
    got = whole(Causes(tuple(phases)))
    mix = {name: got.work.mix.get(name, 0) for name in ("load", "store", "conditional", "indirect")}
    shares = mix["load"], mix["store"], mix["conditional"] + mix["indirect"], mix["indirect"]
    return {"branch_mpki": simple_of(got.branches), **dict(zip(MIX, shares, strict=True))}


def _root(tried: Mapping[float, float], usual: float) -> float:
    """Timings are noisy, so it trusts no slope far below the usual one, and takes no long step."""
    fast, slow = [x for x in tried if tried[x] > 0], [x for x in tried if tried[x] < 0]
    if fast and slow:
        low, high = min(fast, key=tried.__getitem__), max(slow, key=tried.__getitem__)
        return low + (high - low) * min(0.85, max(0.15, tried[low] / (tried[low] - tried[high])))
    last, *earlier = sorted(tried, reverse=bool(fast))
    slope = (tried[earlier[0]] - tried[last]) / (last - earlier[0]) if earlier else usual
    return last + float(np.clip(tried[last] / max(slope, usual / 4), -1.2, 1.2))
