"""Builds a clone, and measures it as `calib profile` would."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from calib.clone.profilers.stopwatch import Timed, stopwatch_in
from calib.clone.profilers.workload import Used, Workload
from calib.clone.profiling import profile_of
from calib.clone.synthesis.program import FLAGS, ROUND, TEMPLATES, Program
from calib.clone.tracer.building import built_tool, find_valgrind
from calib.clone.tracer.phases import phase_of
from calib.clone.tracer.records import Options, Trace
from calib.clone.tracer.tracing import trace
from calib.core.causes import Phase
from calib.core.machine import Machine
from calib.core.profile import Geometry, Profile
from calib.core.templates import fill
from calib.toolchain.compiler import CompileFailed, find_compiler

# A clone is steady, so little of it need be studied. A window is a whole tick, in which each step has a turn.
STUDIED = 5_000_000
MOST_TIMINGS, SHORT_OF_IPC = 3, 0.95


@dataclass(frozen=True)
class _SelfTimed:
    """Linux only samples how a run's time splits between it and the kernel, which is too rough here."""

    command: Sequence[str]

    def run(self, under: Sequence[str] = (), shown: bool = False) -> Used:
        printed = subprocess.run([*under, *self.command], env={}, check=True, capture_output=True).stderr
        return Used(max(1e-6, float(printed.split()[0])), 0)


class Runner:
    def __init__(self, folder: Path, machine: Machine, geometry: Geometry, timing_s: float) -> None:
        built_tool(find_valgrind(), folder)  # before the long part
        self._folder, self._geometry, self.timing_s = folder, geometry, timing_s
        self._compiler, self._stopwatch = find_compiler(machine.arch), stopwatch_in(folder, machine)
        self._built: Program | None = None

    def built(self, program: Program, instructions: int | None = None) -> Workload:
        """It runs for so many `instructions`, or else as long as it does for its user."""
        if program is not self._built:
            self._built = None
            (self._folder / "clone.c").write_text(program.source(), encoding="utf-8")
            try:
                self._compiler.run([*FLAGS, "-static", "clone.c", "-o", "clone"], self._folder)
            except CompileFailed:
                self._compiler.run([*FLAGS, "clone.c", "-o", "clone"], self._folder)
            self._built = program
        rounds = [str(instructions / ROUND)] if instructions and instructions != program.instructions else []
        return Workload([str(self._folder / "clone"), *rounds])

    def phases(self, program: Program, instructions: int) -> Sequence[Phase]:
        intervals = self._trace(program, instructions).intervals
        if len(program.stages) == 1:
            return [phase_of(intervals)]
        return [phase_of([intervals[min(at, len(intervals) - 1)]]) for at in range(len(program.stages))]

    def cycles(self, program: Program, instructions: int, share: float) -> float:
        """Of its work alone, timed for that share of the time that a timing may take."""
        timed = _SelfTimed((self.built(program).command[0], str(instructions / ROUND), "time"))
        return self._stopwatch.time(timed, share * self.timing_s, program.is_parallel).cycles

    def profile(self, program: Program, ipc: float) -> Profile:
        """A neighbour only ever slows a run, so one that falls short of that `ipc` is timed again."""
        traced, timings = self._trace(program, program.instructions), list[Timed]()
        while len(timings) < MOST_TIMINGS:
            timings.append(self._stopwatch.time(self.built(program), self.timing_s, program.is_parallel))
            if traced.instructions > SHORT_OF_IPC * ipc * timings[-1].cycles:
                break
        return profile_of(traced, min(timings, key=lambda each: each.cycles), has_own_cuts=True)

    def makefile(self) -> str:
        return fill(TEMPLATES, "Makefile", compiler=self._compiler.version, flags=FLAGS)

    def _trace(self, program: Program, instructions: int) -> Trace:
        ends = sorted(
            {round(end) for end in accumulate(x.share * instructions for x in program.stages[:-1])} - {0}
        )
        share = min(1, STUDIED * len(program.stages) ** 0.5 / instructions)
        options = Options(
            tuple(ends) or (1 << 60,), 0 if share < 1 else 2 * instructions, share, program.tick
        )
        return trace(self.built(program, instructions), self._geometry, options)
