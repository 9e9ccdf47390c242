"""The whole of `calib clone`, which sees only the profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from calib.backends.cpu.host import describe_host
from calib.clone import corpus, prefetching, proposals
from calib.clone.corpus import LARGEST_CODE, LEARNT, Member
from calib.clone.diagnosis import diagnose
from calib.clone.goals import Goal, goals_of, wanted_metrics
from calib.clone.mixer import Mixer
from calib.clone.profilers import cachegrind
from calib.clone.profilers.workload import Workload
from calib.clone.search import Search, Try
from calib.clone.sizes import FIRST_LEVELS
from calib.clone.workbench import ROUND, ROUNDS, Step, Workbench
from calib.core.errors import BadInput, MissingTool
from calib.core.profile import Effect, Geometry, Profile
from calib.core.progress import Progress
from calib.core.sweep import KIB, MIB
from calib.counters.cachegrind import SOURCE
from calib.places.simulated.runner import find_simulator

UNKNOWN_STRIDED = 0.5
FEW_MISSES = 0.05
FINAL_TIMING_S = 6
WORTH_KEEPING = 0.9  # a model's kernel must bring the error below this share of what it was
WINDOW = prefetching.Window(2 * ROUND, ROUND)


@dataclass(frozen=True)
class Clone:
    """`got` is a measurement of the finished program, taken afresh."""

    source: str
    makefile: str
    steps: Sequence[Step]
    original: Profile
    got: Profile
    goals: Sequence[Goal]
    nearest: Sequence[Member]
    log: Sequence[str]
    notes: Sequence[str]


@dataclass
class Cloner:
    profile: Profile
    model: str
    progress: Progress
    lines: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._machine, counted = describe_host(), self.profile.cachegrind
        own = counted.geometry if counted and counted.geometry else cachegrind.geometry_of(self._machine)
        others = [each.geometry for each in self.profile.sensitivities.caches if each.geometry]
        self._geometries: list[Geometry] = list(dict.fromkeys([own, *others]))
        self._goals = goals_of(self.profile, own)

    def clone(self) -> Clone:
        if not self._goals:
            raise BadInput("the profile has no IPC, misses or mix, and those are what a clone matches")
        cachegrind.require_cachegrind("which counts the clone's misses")
        with TemporaryDirectory(prefix="calib-") as scratch:
            self.progress.say("profiling the corpus on this machine")
            search = self._search(Path(scratch), {})
            nearest = [each.member for each in search.mixer.nearest()]
            self._log(f"the nearest members are {'; '.join(each.title for each in nearest[:3])}")
            strided = self._strided(search)
            best = search.run(strided)
            if self.model and diagnose(self._goals, best.got):
                search, best = self._with_proposal(Path(scratch), search, best, strided)
            self.progress.say("measuring the finished clone")
            source, program = search.bench.finished(best.steps)
            got = search.bench.measure(program, self._geometries, FINAL_TIMING_S)
            if self._simulates():
                effect = Effect(self._gain(program), prefetching.SOURCE)
                got = replace(got, sensitivities=replace(got.sensitivities, prefetcher=effect))
            makefile = search.bench.makefile()
        got = replace(got, arch=self._machine.arch, device=self._machine.device)
        return Clone(
            source,
            makefile,
            best.steps,
            self.profile,
            got,
            self._goals,
            nearest,
            self.lines,
            self._notes(got),
        )

    def _search(self, scratch: Path, proposed: Mapping[str, str]) -> Search:
        members = [*self._members(), *(Member(kind, 1, "a model's kernel") for kind in proposed)]
        bench = Workbench(Path(mkdtemp(dir=scratch)), self._machine, members, proposed)
        if proposed:
            proposals.check_behaviour(bench)
        is_real = self.profile.cachegrind and self.profile.sources.get("branch_mpki") != SOURCE
        mixer = Mixer(
            bench.survey(), self._goals, self.profile.metrics.get("branch_mpki") if is_real else None
        )
        return Search(bench, mixer, self._goals, self._geometries, self._log)

    def _members(self) -> list[Member]:
        """None is larger than needed: code is slow to compile, and a first pass misses at every size."""
        missed = [
            goal.cache.size
            for goal in self._goals
            if goal.metric == "l1i_mpki" and goal.cache and goal.value > FEW_MISSES
        ]
        cold_lines = wanted_metrics(self.profile).get("llc_mpki", 1) * ROUND * ROUNDS / 1000
        largest_data = min(40 * MIB, max(320 * KIB, int(64 * cold_lines)))
        caches = {
            level: {goal.cache.size for goal in self._goals if goal.cache and goal.metric == f"{level}_mpki"}
            for level in FIRST_LEVELS
        }
        members = corpus.members(min(LARGEST_CODE, int(1.5 * max(missed, default=0))), largest_data, caches)
        # Mispredictions that a PMU or gem5 counted were real ones.
        is_cachegrinds = self.profile.cachegrind or self.profile.sources.get("branch_mpki") == SOURCE
        return [each for each in members if is_cachegrinds or each.kind not in LEARNT]

    def _simulates(self) -> bool:
        try:
            return bool(self.profile.sensitivities.prefetcher and find_simulator("gem5"))
        except MissingTool:
            return False

    def _gain(self, workload: Workload) -> float:
        return prefetching.gain_in_gem5(workload, WINDOW, together=True)

    def _strided(self, search: Search) -> float:
        """Changes the kind of the misses, at the same rates, until prefetchers do as much for the clone."""
        effect = self.profile.sensitivities.prefetcher
        if effect is None:
            return UNKNOWN_STRIDED
        if not self._simulates():
            return UNKNOWN_STRIDED if effect.gain > 0.02 else 0
        gains = []
        for end in (0, 1):
            gains.append(self._gain(search.bench.trial(search.steps_for(search.mixer.solve(end)))))
            self._log(f"with {end:.0%} of the misses strided, prefetchers add {gains[-1]:.1%} to IPC in gem5")
        # Cycles are linear in the share, and gains are not.
        low, high, wanted = (1 / (1 + gain) for gain in (*gains, effect.gain))
        share = min(1, max(0, (wanted - low) / (high - low))) if high < low else 0
        self._log(f"  remedy: stride {share:.0%} of them, for the original's {effect.gain:.1%}")
        return share

    def _with_proposal(self, scratch: Path, search: Search, best: Try, strided: float) -> tuple[Search, Try]:
        kept = [(search, best)]

        def weigh(body: str) -> str:
            wider = self._search(scratch, {proposals.KIND: body})
            if not wider.mixer.solve(strided)[-1]:
                return "the best mix has no use for it"
            tried = wider.run(strided)
            if tried.error > WORTH_KEEPING * best.error or not any(
                step.member.kind == proposals.KIND for step in tried.steps
            ):
                return f"with it the clone's misfit is {tried.error:.3f}, and without it {best.error:.3f}"
            kept.append((wider, tried))
            return ""

        proposals.ask_for_kernel(
            self.model, diagnose(self._goals, best.got), best.steps, weigh, self._log, self.progress.announce
        )
        return kept[-1]

    def _notes(self, got: Profile) -> list[str]:
        profile, wanted = self.profile, self.profile.sensitivities.prefetcher
        by_others = {
            source
            for goal in self._goals
            if goal.metric != "ipc" and (source := profile.sources.get(goal.metric))
        } - {SOURCE}
        doubts = {
            "the profile's IPC may be another processor's, and was matched on this one": profile.metrics.get(
                "ipc"
            )
            and profile.device != got.device,
            "the original was counted by another tool, and the clone by Cachegrind": by_others
            and not profile.cachegrind,
            "the original's misses and mix are those that Cachegrind counted, as the clone's are": by_others
            and profile.cachegrind,
            "the prefetchers' effect is not checked, since there is no gem5": wanted
            and not got.sensitivities.prefetcher,
        }
        return [
            *(note for note, holds in doubts.items() if holds),
            *(f"of the clone: {note}" for note in got.notes),
        ]

    def _log(self, line: str) -> None:
        self.lines.append(line)
        self.progress.announce(line)
