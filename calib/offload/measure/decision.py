"""Chooses each candidate's implementation and break-even, and times the file as it would then be."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from calib.offload.compare.candidates import Candidate, Trial
from calib.offload.findings import Energy, Time, Timed
from calib.offload.measure import energy
from calib.offload.measure.break_even import LEAST_GAIN, Grid, Mix, break_even, is_slower
from calib.offload.measure.timing import WARM, Key, Row, Stopwatch
from calib.offload.parse.unit import Unhandled
from calib.offload.patch.text import Swap
from calib.report.wording import counted

MOST_ROUNDS = 3
UNSTABLE = " (observed, but not stable)"
LEAST_GAIN_OVER_A_MIX = 1.03
Rows = Mapping[tuple[str, int], Row]


class Decision:
    """A candidate that is still in the running afterwards has passed one swap, which is the one to make."""

    def __init__(self, trial: Trial, candidates: Sequence[Candidate], stopwatch: Stopwatch, mix: Mix) -> None:
        self._trial, self._stopwatch = trial, stopwatch
        self._candidates = [each for each in candidates if each.passed]
        self._matches = [each.match for each in self._candidates]
        has_peers = bool(stopwatch.machine.peers)
        self._grids = {each.call.function: Grid(each.binding, mix, has_peers) for each in self._matches}

    def make(self) -> None:
        if not self._candidates:
            return
        self._old = self._trial.library([], self._matches, "optimised")
        self._stopwatch.renew_patience()
        self._choose()
        self._drop_wrappers()
        self._drop_unbuildable()
        for rounds_left in reversed(range(MOST_ROUNDS)):
            if not self._confirm(may_raise=bool(rounds_left)):
                break

    @property
    def _running(self) -> list[Candidate]:
        return [each for each in self._candidates if each.passed]

    def _grid(self, candidate: Candidate) -> Grid:
        return self._grids[candidate.match.call.function]

    def _choose(self) -> None:
        warm = [self._grid(each).warm() for each in self._running]
        times = self._stopwatch.times(
            [
                (library, row)
                for candidate, rows in zip(self._running, warm, strict=True)
                for row in rows.values()
                for library in (self._old, *(library for _, library in candidate.passed))
            ]
        )
        for candidate, rows in zip(self._running, warm, strict=True):
            grid = self._grid(candidate)
            each_one = [
                (swap, library, self._timed(rows, library, times)) for swap, library in candidate.passed
            ]
            for swap, _, timings in each_one:
                gain, is_stable = grid.gain(timings)
                candidate.note(
                    swap.implementation.name,
                    f"{gain:.3g} times as fast{', though unstable' * (not is_stable)}",
                )
            swap, library, timings = max(each_one, key=lambda each: grid.merit(each[2]))
            candidate.finding = replace(
                candidate.finding, implementation=swap.implementation.name, timings=timings
            )
            if (size := break_even(timings)) and grid.merit(timings) > LEAST_GAIN_OVER_A_MIX:
                candidate.passed = [(replace(swap, break_even=size), library)]
            else:
                self._give_up(candidate, "it is no quicker here")

    def _drop_wrappers(self) -> None:
        shapes = self._trial.shapes
        entries = {each.match.call.function: each.finding.entry for each in self._running}
        for candidate in self._running:
            function = candidate.match.call.function
            inner = [
                each for each in shapes.reached_from([function])[1:] if entries.get(each) == entries[function]
            ]
            if inner and "loop" not in shapes.of(function).traits and function not in self._trial.earlier:
                candidate.finding = replace(candidate.finding, timings=(), tried=(), implementation="")
                candidate.end("does_not_pay", f"it needs no patch of its own, since {inner[0]} does its work")

    def _drop_unbuildable(self) -> None:
        """The libraries were built without warnings, which the user's flags may make errors."""
        if self._complaint([each.passed[0][0] for each in self._running]) and not self._complaint([]):
            for candidate in self._running:
                if why := self._complaint([candidate.passed[0][0]]):
                    candidate.end("unhandled", f"with the patch and your flags, {why}")

    def _complaint(self, swaps: Sequence[Swap]) -> str:
        try:
            self._trial.driver.check_syntax(self._trial.source, self._trial.version(swaps))
        except Unhandled as why:
            return str(why)
        return ""

    def _confirm(self, may_raise: bool) -> bool:
        """Times the patch as it stands, in every condition. True if that moved a break-even."""
        running, has_moved = self._running, False
        if not running:
            return False
        new = self._trial.library([each.passed[0][0] for each in running], self._matches, "optimised")
        wanted = [self._grid(each).everything(each.passed[0][0].break_even) for each in running]
        times = self._stopwatch.times_with_retry(
            [(lib, row) for rows in wanted for row in rows.values() for lib in (self._old, new)]
        )
        for candidate, rows in zip(running, wanted, strict=True):
            swap, grid, timings = candidate.passed[0][0], self._grid(candidate), self._timed(rows, new, times)
            candidate.finding = replace(candidate.finding, timings=timings)
            slower = sorted(filter(is_slower, timings), key=lambda each: each.size)
            if slower and slower[-1].size == grid.sizes[-1]:
                self._give_up(candidate, f"it is slower here ({slower[-1].condition})")
            elif slower and slower[-1].size >= swap.break_even and may_raise:
                size = next(each for each in grid.sizes if each > slower[-1].size)
                candidate.passed, has_moved = [(replace(swap, break_even=size), new)], True
            elif (gain := grid.gain(timings)[0]) < (LEAST_GAIN_OVER_A_MIX if grid.mix else LEAST_GAIN):
                self._give_up(
                    candidate,
                    f"it is only {gain:.2f} times as fast here{', over your sizes' * bool(grid.mix)}",
                )
            else:
                self._accept(candidate, new, rows[WARM, grid.sizes[-1]], slower)
        return has_moved

    def _accept(self, candidate: Candidate, new: Path, largest: Row, slower: Sequence[Timed]) -> None:
        swap, grid, finding = candidate.passed[0][0], self._grid(candidate), candidate.finding
        gain, is_stable = grid.gain(finding.timings)
        where = " over your sizes" if grid.mix else f" at size {grid.sizes[-1]:,}" * bool(swap.constant)
        reason = (
            f"{swap.binding.entry.title} by {swap.implementation.name} is {gain:.3g} times as fast{where}"
        )
        reason += UNSTABLE * (not is_stable)
        if swap.constant:
            there = [e for e in finding.timings if (e.condition, e.size) == (WARM, swap.break_even)]
            reason += f", and pays from size {swap.break_even:,}{UNSTABLE * (not there[0].is_stable)}"
        unstable = sum(not each.is_stable for each in finding.timings)
        notes = [each for each in finding.notes if each.startswith("the original")]
        notes += [
            f"size {each.size} ({each.condition}) is slower: {each.new.ns:.3g} ns, from {each.old.ns:.3g}"
            for each in slower
        ]
        notes += [
            f"the stability stage rejected {unstable} of {counted(len(finding.timings), 'comparison')}"
        ] * bool(unstable)
        notes += [f"it was tested after a call of {each}" for each in candidate.match.call.set_up]
        notes += [f"each call checks {each.name}, and runs the original if it differs" for each in swap.state]
        candidate.finding = replace(
            finding,
            status="patched" if swap.place else "retuned",
            reason=reason,
            break_even=swap.break_even if swap.constant else None,
            constant=swap.constant,
            speed_up=round(gain, 3) if is_stable else None,
            energy=self._energy(
                new,
                largest,
                next(e for e in finding.timings if (e.condition, e.size) == (WARM, grid.sizes[-1])),
            ),
            notes=tuple(notes),
        )

    def _energy(self, new: Path, row: Row, timed: Timed) -> Energy | None:
        if not (energy.packages() and timed.old.ns and timed.new.ns):
            return None
        before, after = (energy.watts(self._stopwatch, (each, row)) for each in (self._old, new))
        return (
            Energy(timed.size, before * timed.old.ns * 1e-9, after * timed.new.ns * 1e-9)
            if before and after
            else None
        )

    def _give_up(self, candidate: Candidate, why: str) -> None:
        binding, finding = candidate.match.binding, candidate.finding
        stays = "; its earlier patch is left as it was" * (binding.function in self._trial.earlier)
        candidate.finding = replace(finding, break_even=None, constant="", speed_up=None, energy=None)
        candidate.end(
            "does_not_pay", f"it computes {binding.entry.title}, but by {finding.implementation} {why}{stays}"
        )

    def _timed(self, rows: Rows, new: Path, times: Mapping[Key, Time]) -> tuple[Timed, ...]:
        return tuple(Timed(*key, times[self._old, row], times[new, row]) for key, row in rows.items())
