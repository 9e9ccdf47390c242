"""Chooses each candidate's implementation and break-even, and times the file as it would then be."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from calib.offload.c_file import CFile
from calib.offload.compare.candidates import Candidate
from calib.offload.driver import Library
from calib.offload.findings import Energy, Time, Timed, Unhandled
from calib.offload.measure import energy
from calib.offload.measure.break_even import Grid, Mix, Rows, break_even, is_slower
from calib.offload.measure.timing import WARM, Key, Stopwatch
from calib.offload.patch.swaps import Swap, patched, patched_library
from calib.report.wording import counted

MOST_ROUNDS = 3
UNSTABLE = " (observed, but not stable)"
LEAST_GAIN, LEAST_GAIN_OVER_A_MIX = 1.1, 1.03


class Decision:
    """For candidates that passed the comparison. After `make`, each has ended, or has the swap to make."""

    def __init__(self, file: CFile, candidates: Sequence[Candidate], stopwatch: Stopwatch, mix: Mix) -> None:
        self._file, self._stopwatch, self._calls = file, stopwatch, [each.match.call for each in candidates]
        self._grids = {e: Grid(e.match.binding, mix, bool(stopwatch.machine.peers)) for e in candidates}
        self._old = file.library("optimised", self._calls)

    def make(self) -> None:
        self._stopwatch.renew_patience()
        self._choose()
        self._drop_wrappers()
        self._drop_unbuildable()
        for rounds_left in reversed(range(MOST_ROUNDS)):
            if not (self._running and self._confirm(may_raise=bool(rounds_left))):
                break
        for candidate, grid in self._running.items():
            self._accept(candidate, grid)

    @property
    def _running(self) -> dict[Candidate, Grid]:
        return {each: grid for each, grid in self._grids.items() if each.passed}

    def _choose(self) -> None:
        warm = {each: grid.warm() for each, grid in self._running.items()}
        times = self._stopwatch.times(
            [
                (library, row)
                for candidate, rows in warm.items()
                for row in rows.values()
                for library in (self._old, *(library for _, library in candidate.passed))
            ]
        )
        for candidate, grid in self._running.items():
            timed = [(swap, new, self._timed(warm[candidate], new, times)) for swap, new in candidate.passed]
            for swap, _, timings in timed:
                gain, is_stable = grid.gain(timings)
                candidate.note(swap, f"{gain:.3g} times as fast{', though unstable' * (not is_stable)}")
            swap, library, timings = max(timed, key=lambda each: grid.merit(each[2]))
            candidate.update(implementation=swap.implementation.name, timings=timings)
            if (size := break_even(timings)) and grid.merit(timings) > LEAST_GAIN_OVER_A_MIX:
                candidate.passed = [(replace(swap, break_even=size), library)]
            else:
                self._give_up(candidate, "it is no quicker here")

    def _drop_wrappers(self) -> None:
        entries = {each.match.function: each.finding.entry for each in self._running}
        for candidate in self._running:
            function = candidate.match.function
            inner = [each for each in function.reached[1:] if entries.get(each) == entries[function]]
            if inner and "loop" not in function.body.traits and function.name not in self._file.earlier:
                reason = f"it needs no patch of its own, since {inner[0].name} does its work"
                candidate.end("does_not_pay", reason, timings=(), tried=(), implementation="")

    def _drop_unbuildable(self) -> None:
        """The libraries were built without warnings, which the user's flags may make errors."""
        if self._complaint([each.swap for each in self._running]) and not self._complaint([]):
            for candidate in self._running:
                if why := self._complaint([candidate.swap]):
                    candidate.end("unhandled", f"with the patch and your flags, {why}")

    def _complaint(self, swaps: Sequence[Swap]) -> str:
        file = self._file
        try:
            file.builder.check_syntax(file.source, patched(file.source.text, swaps) if swaps else file.text)
        except Unhandled as why:
            return str(why)
        return ""

    def _confirm(self, may_raise: bool) -> bool:
        """Times the patch as it stands, in every condition. True if that raised a break-even."""
        new = patched_library(self._file, [each.swap for each in self._running], "optimised", self._calls)
        wanted = {each: grid.everything(each.swap.break_even) for each, grid in self._running.items()}
        keys = [(each, row) for rows in wanted.values() for row in rows.values() for each in (self._old, new)]
        times, has_raised = self._stopwatch.times_with_retry(keys), False
        for candidate, grid in self._running.items():
            swap, timings = candidate.swap, self._timed(wanted[candidate], new, times)
            candidate.update(timings=timings)
            candidate.passed, slower = [(swap, new)], _slower(timings)
            if slower and slower[-1].size == grid.sizes[-1]:
                self._give_up(candidate, f"it is slower here ({slower[-1].condition})")
            elif slower and slower[-1].size >= swap.break_even and may_raise:
                size = next(each for each in grid.sizes if each > slower[-1].size)
                candidate.passed, has_raised = [(replace(swap, break_even=size), new)], True
            elif (gain := grid.gain(timings)[0]) < (LEAST_GAIN_OVER_A_MIX if grid.mix else LEAST_GAIN):
                where = ", over your sizes" * bool(grid.mix)
                self._give_up(candidate, f"it is only {gain:.2f} times as fast here{where}")
        return has_raised

    def _accept(self, candidate: Candidate, grid: Grid) -> None:
        (swap, new), timings, largest = candidate.passed[0], candidate.finding.timings, grid.sizes[-1]
        warm = {each.size: each for each in timings if each.condition == WARM}
        gain, is_stable = grid.gain(timings)
        reason = f"{swap.binding.entry.title} by {swap.implementation.name} is {gain:.3g} times as fast"
        reason += " over your sizes" if grid.mix else f" at size {largest:,}" * bool(swap.constant)
        reason += UNSTABLE * (not is_stable)
        if swap.constant:
            reason += f", and pays from size {swap.break_even:,}"
            reason += UNSTABLE * (not warm[swap.break_even].is_stable)
        notes = [
            f"size {each.size} ({each.condition}) is slower: {each.new.ns:.3g} ns, from {each.old.ns:.3g}"
            for each in _slower(timings)
        ]
        if unstable := sum(not each.is_stable for each in timings):
            notes.append(f"the stability stage rejected {unstable} of {counted(len(timings), 'comparison')}")
        notes += [f"it was tested after a call of {each.name}" for each in candidate.match.call.set_up]
        notes += [f"each call checks {each.name}, and runs the original if it differs" for each in swap.state]
        candidate.update(
            status="patched" if swap.place else "retuned",
            reason=reason,
            break_even=swap.break_even if swap.constant else None,
            constant=swap.constant,
            speed_up=round(gain, 3) if is_stable else None,
            notes=(*candidate.finding.notes, *notes),
        )
        if energy.packages() and (old_ns := warm[largest].old.ns) and (new_ns := warm[largest].new.ns):
            row = grid.warm()[WARM, largest]
            before, after = (energy.watts(self._stopwatch, (each, row)) for each in (self._old, new))
            if before and after:
                candidate.update(energy=Energy(largest, before * old_ns * 1e-9, after * new_ns * 1e-9))

    def _give_up(self, candidate: Candidate, why: str) -> None:
        title, finding = candidate.match.binding.entry.title, candidate.finding
        stays = "; its earlier patch is left as it was" * (finding.function in self._file.earlier)
        candidate.end("does_not_pay", f"it computes {title}, but by {finding.implementation} {why}{stays}")

    def _timed(self, rows: Rows, new: Library, times: Mapping[Key, Time]) -> tuple[Timed, ...]:
        return tuple(Timed(*key, times[self._old, row], times[new, row]) for key, row in rows.items())


def _slower(timings: Sequence[Timed]) -> list[Timed]:
    return sorted(filter(is_slower, timings), key=lambda each: each.size)
