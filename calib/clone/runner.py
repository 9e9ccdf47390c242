"""Compiles mixes of the corpus, and measures them as `calib profile` would."""

import math
import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from calib.clone.corpus import FRESH, SHARING, Member, Surveyed
from calib.clone.profilers import cachegrind
from calib.clone.profilers.workload import Workload
from calib.clone.profiling import combined, stopwatch_in, timed_reading
from calib.core.machine import Machine
from calib.core.profile import Geometry, Profile, Reading, Sensitivities
from calib.core.sweep import KIB, MIB
from calib.core.templates import fill
from calib.toolchain.compiler import CompileFailed, find_compiler

TEMPLATES = Path(__file__).with_name("templates")
FLAGS = ("-O1",)
ROUND, ROUNDS = 2_000_000, 100
SMALLEST_BLOCK = 600  # bytes, whatever the compiler
SURVEY_INSTRUCTIONS = 400_000
MOST_AT_ONCE = 4


@dataclass(frozen=True)
class Step:
    """A line of the clone's plan. `share` is of its instructions, and `size` is as its kernel takes it."""

    member: Member
    share: float
    size: int
    per_1024: int


class MixRunner:
    """`proposed` has the C of each kernel that a model wrote, by its kind."""

    def __init__(
        self, folder: Path, machine: Machine, members: Sequence[Member], proposed: Mapping[str, str]
    ) -> None:
        self.folder, self.members, self.proposed = folder, members, proposed
        self.compiler, self._stopwatch = find_compiler(machine.arch), stopwatch_in(folder, machine)
        self._kinds = list(dict.fromkeys(member.kind for member in members))
        self._block_bytes = SMALLEST_BLOCK
        every_member = [Step(each, 0, self._size(each), 0) for each in members]
        self._trial = self._compiled("trial", self._source("trial.c", every_member))

    def survey(self) -> list[Surveyed]:
        """Counts each kind of kernel, and times each member."""
        examples = list(dict.fromkeys(map(self._example, self.members)))
        with _pool() as pool:
            counted = dict(zip(examples, pool.map(self._unit_of, examples), strict=True))
        for (kind, blocks), (instructions, rates) in counted.items():
            if kind == "code":
                self._block_bytes = round(rates["l1i_mpki"] / 1000 * instructions * 64 / blocks)
        found = []
        for member in self.members:
            instructions, rates = counted[example := self._example(member)]
            scale = self._size(member) / example[1] if member.kind == "code" else 1
            found.append(Surveyed(member, scale * instructions, rates, 0))
        units = [math.ceil(SURVEY_INSTRUCTIONS / each.instructions_a_unit) for each in found]
        steps = [
            Step(each.member, 0, min(self._size(each.member), 64 * MIB), 1024 * n)
            for each, n in zip(found, units, strict=True)
        ]
        with self._stopwatch.pinned():
            took = subprocess.check_output([self._trial, "time", *map(self._word, steps)], env={}).split()
        hertz = self._stopwatch.hertz()
        return [
            replace(each, cycles_an_instruction=int(ns) * 1e-9 * hertz / (n * each.instructions_a_unit))
            for each, n, ns in zip(found, units, took, strict=True)
        ]

    def plan(self, corpus: Sequence[Surveyed], shares: Iterable[float]) -> list[Step]:
        steps = []
        for each, share in zip(corpus, map(float, shares), strict=True):
            per_1024, size = round(1024 * share * ROUND / each.instructions_a_unit), self._size(each.member)
            if each.member.kind in FRESH:  # one pass, at 16 lines a unit
                size = min(size, KIB * (1 + per_1024 * ROUNDS // 1024))
            steps += [Step(each.member, share, size, per_1024)] * (per_1024 * ROUNDS >= 1024)
        return steps

    def trial(self, steps: Sequence[Step]) -> Workload:
        return Workload([str(self._trial), str(ROUNDS), *map(self._word, steps)])

    def finished(self, steps: Sequence[Step]) -> tuple[str, Workload]:
        """The clone's own source, with only the kernels that it uses, and its program."""
        source = self._source("clone.c", steps)
        return source, Workload([str(self._compiled("clone", source))])

    def measure(self, workload: Workload, geometries: Sequence[Geometry], timing_s: float) -> Profile:
        with _pool() as pool:
            own, *others = pool.map(lambda geometry: cachegrind.count(workload, geometry), geometries)
        timed = timed_reading(own, self._stopwatch.time(workload, timing_s))
        return replace(combined([own, timed]), sensitivities=Sensitivities(tuple(others)))

    def makefile(self) -> str:
        return fill(TEMPLATES, "Makefile", compiler=self.compiler.version, flags=FLAGS)

    def _example(self, member: Member) -> tuple[str, int]:
        """A kind and a size that stand for it: one that misses on every line of the smallest cache."""
        if member.kind == "code":
            return "code", 10 * KIB // SMALLEST_BLOCK
        return member.kind, MIB if member.level else member.size

    def _unit_of(self, example: tuple[str, int]) -> tuple[float, Mapping[str, float]]:
        """Less a run of no rounds, so that starting the program does not count."""
        (kind, size), tiny = example, cachegrind.other_geometries(64)[0]
        tiny = replace(tiny, l1i=replace(tiny.l1i, size=4 * KIB))
        units = 500 if kind == "code" else 50_000

        def counted(rounds: int) -> Reading:
            word = f"{self._kinds.index(kind)},{size},{1024 * units}"
            return cachegrind.count(Workload([str(self._trial), str(rounds), word]), tiny)

        idle, busy = counted(0), counted(1)
        before, after = idle.instructions or 0, busy.instructions or 0
        rates = {
            name: max(0, (value * after - idle.metrics[name] * before) / (after - before))
            for name, value in busy.metrics.items()
        }
        return (after - before) / units, rates

    def _size(self, member: Member) -> int:
        return round(member.size / self._block_bytes) if member.kind == "code" else member.size

    def _word(self, step: Step) -> str:
        return f"{self._kinds.index(step.member.kind)},{step.size},{step.per_1024}"

    def _source(self, template: str, steps: Sequence[Step]) -> str:
        blocks = max((step.size for step in steps if step.member.kind == "code"), default=0)
        return fill(
            TEMPLATES,
            template,
            kinds=list(dict.fromkeys(step.member.kind for step in steps)),
            steps=steps,
            block_groups=[hex(group) for group in range(math.ceil(blocks / 16))],
            sharing=SHARING,
            proposed=self.proposed,
            flags=FLAGS,
            rounds=ROUNDS,
            round_instructions=ROUND,
        )

    def _compiled(self, name: str, source: str) -> Path:
        (self.folder / f"{name}.c").write_text(source, encoding="utf-8")
        try:
            self.compiler.run([*FLAGS, "-static", f"{name}.c", "-o", name], self.folder)
        except CompileFailed:
            self.compiler.run([*FLAGS, f"{name}.c", "-o", name], self.folder)
        return self.folder / name


def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(MOST_AT_ONCE, len(os.sched_getaffinity(0))))
