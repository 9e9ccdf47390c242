"""The whole of `calib clone`, which sees only the profile."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from calib.backends.cpu.host import describe_host
from calib.clone import corpus, prefetching, proposals
from calib.clone.corpus import LARGEST_CODE, LEARNT, Member
from calib.clone.goals import goals_of, unmet, wanted_metrics
from calib.clone.mixer import Mixer
from calib.clone.profilers import cachegrind
from calib.clone.profilers.workload import Workload
from calib.clone.runner import ROUND, ROUNDS, MixRunner, Step
from calib.clone.search import Try, search
from calib.clone.sizes import FIRST_LEVELS
from calib.clone.tables import Match, matches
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
    matches: Sequence[Match]
    nearest: Sequence[Member]
    log: Sequence[str]
    notes: Sequence[str]


class Cloner:
    def __init__(self, profile: Profile, model: str, progress: Progress) -> None:
        self.profile, self.model, self.progress = profile, model, progress
        self._lines: list[str] = []
        self._machine, counted = describe_host(), profile.cachegrind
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
            runner, mixer = self._surveyed(Path(scratch), {})
            nearest = [each.member for each in mixer.nearest()[:3]]
            self._log(f"the nearest members are {'; '.join(each.title for each in nearest)}")
            strided = self._strided(runner, mixer)
            best = search(runner, mixer, self._geometries, strided, self._log)
            if self.model and unmet(self._goals, best.got):
                best = self._with_proposal(Path(scratch), best, strided)
            self.progress.say("measuring the finished clone")
            source, program = best.runner.finished(best.steps)
            got = best.runner.measure(program, self._geometries, FINAL_TIMING_S)
            if self._simulates():
                effect = Effect(self._gain(program), prefetching.SOURCE)
                got = replace(got, sensitivities=replace(got.sensitivities, prefetcher=effect))
            makefile = runner.makefile()
        got = replace(got, arch=self._machine.arch, device=self._machine.device)
        rows, notes = matches(self._goals, self.profile, got), [*self._notes(got)]
        return Clone(source, makefile, best.steps, self.profile, got, rows, nearest, self._lines, notes)

    def _surveyed(self, scratch: Path, proposed: Mapping[str, str]) -> tuple[MixRunner, Mixer]:
        members = [*self._members(), *(Member(kind, 1, "a model's kernel") for kind in proposed)]
        runner = MixRunner(Path(mkdtemp(dir=scratch)), self._machine, members, proposed)
        if proposed:
            proposals.check_behaviour(runner)
        is_real = self.profile.cachegrind and self.profile.sources.get("branch_mpki") != SOURCE
        real_mispredicts = self.profile.metrics.get("branch_mpki") if is_real else None
        return runner, Mixer(runner.survey(), self._goals, real_mispredicts)

    def _members(self) -> list[Member]:
        """None is larger than needed: code is slow to compile, and a first pass misses at every size."""
        sized = [(goal.metric, goal.cache.size, goal.value) for goal in self._goals if goal.cache]
        missed = [size for metric, size, rate in sized if metric == "l1i_mpki" and rate > FEW_MISSES]
        cold_lines = wanted_metrics(self.profile).get("llc_mpki", 1) * ROUND * ROUNDS / 1000
        largest_data = min(40 * MIB, max(320 * KIB, int(64 * cold_lines)))
        caches = {
            level: {size for name, size, _ in sized if name == f"{level}_mpki"} for level in FIRST_LEVELS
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

    def _strided(self, runner: MixRunner, mixer: Mixer) -> float:
        """Changes the kind of the misses, at the same rates, until prefetchers do as much for the clone."""
        effect = self.profile.sensitivities.prefetcher
        if effect is None:
            return UNKNOWN_STRIDED
        if not self._simulates():
            return UNKNOWN_STRIDED if effect.gain > 0.02 else 0
        gains = []
        for end in (0, 1):
            gains.append(self._gain(runner.trial(runner.plan(mixer.corpus, mixer.solve(end)))))
            self._log(f"with {end:.0%} of the misses strided, prefetchers add {gains[-1]:.1%} to IPC in gem5")
        # Cycles are linear in the share, and gains are not.
        low, high, wanted = (1 / (1 + gain) for gain in (*gains, effect.gain))
        share = min(1, max(0, (wanted - low) / (high - low))) if high < low else 0
        self._log(f"  remedy: stride {share:.0%} of them, for the original's {effect.gain:.1%}")
        return share

    def _with_proposal(self, scratch: Path, best: Try, strided: float) -> Try:
        kept = [best]

        def weigh(body: str) -> str:
            runner, mixer = self._surveyed(scratch, {proposals.KIND: body})
            if not mixer.solve(strided)[-1]:
                return "the best mix has no use for it"
            tried = search(runner, mixer, self._geometries, strided, self._log)
            is_used = any(step.member.kind == proposals.KIND for step in tried.steps)
            if tried.error > WORTH_KEEPING * best.error or not is_used:
                return f"with it the clone's misfit is {tried.error:.3f}, and without it {best.error:.3f}"
            kept.append(tried)
            return ""

        gaps = [goal.diagnosis(best.got) for goal in unmet(self._goals, best.got)]
        proposals.ask_for_kernel(self.model, gaps, best.steps, weigh, self._log, self.progress.announce)
        return kept[-1]

    def _notes(self, got: Profile) -> Iterator[str]:
        profile = self.profile
        if profile.metrics.get("ipc") and profile.device != got.device:
            yield "the profile's IPC may be another processor's, and was matched on this one"
        sources = {profile.sources.get(goal.metric) for goal in self._goals if goal.metric != "ipc"}
        if any(sources - {SOURCE}):
            if profile.cachegrind:
                yield "the original's misses and mix are those that Cachegrind counted, as the clone's are"
            else:
                yield "the original was counted by another tool, and the clone by Cachegrind"
        if profile.sensitivities.prefetcher and not got.sensitivities.prefetcher:
            yield "the prefetchers' effect is not checked, since there is no gem5"
        yield from (f"of the clone: {note}" for note in got.notes)

    def _log(self, line: str) -> None:
        self._lines.append(line)
        self.progress.announce(line)
