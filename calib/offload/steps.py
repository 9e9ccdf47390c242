"""The order of the work: discover, validate, decide, and run the user's tests."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.backends.cpu.host import describe_host
from calib.core.errors import BadInput
from calib.core.progress import Progress
from calib.core.version import VERSION
from calib.offload.commands import run_tests
from calib.offload.compare.candidates import Trial
from calib.offload.driver import Driver
from calib.offload.find.adapters import proposed
from calib.offload.find.matching import Discovery, Match
from calib.offload.findings import Finding, Offload, Opening, TestRun
from calib.offload.measure import energy
from calib.offload.measure.break_even import Mix
from calib.offload.measure.decision import Decision
from calib.offload.measure.openings import measured, openings_in
from calib.offload.measure.ranking import shares_of_time
from calib.offload.measure.timing import Stopwatch
from calib.offload.parse.unit import Unhandled
from calib.offload.patch.text import unified
from calib.offload.project import Source
from calib.offload.sharing import is_far, patch_folder
from calib.places.local.confinement import sandbox
from calib.toolchain.compiler import find_compiler

MOST_ASKED = 8
ORDER = (
    "patched",
    "retuned",
    "tests_failed",
    "near_miss",
    "untested",
    "does_not_pay",
    "unsupported",
    "unhandled",
)


@dataclass(frozen=True)
class Wishes:
    """`run` and `test` are commands for a shell, and each may take `seconds`."""

    run: str = ""
    test: str = ""
    seconds: int = 600
    mix: Mix = field(default_factory=dict)
    model: str = ""


class Offloader:
    def __init__(self, wishes: Wishes, progress: Progress) -> None:
        self._wishes, self._progress, self._machine = wishes, progress, describe_host()
        self._compiler = find_compiler(self._machine.arch)
        self._findings: list[Finding] = []
        self._openings: list[Opening] = []
        self._unmatched: list[str] = []
        self._notes: list[str] = []
        self._changes: dict[str, tuple[str, str]] = {}
        self._shares: Mapping[str, float] = {}
        self._asked = 0
        self._files: set[Path] = set()
        self._seen: set[tuple[str, Path]] = set()  # the functions of headers, which many files share

    def offload(self, sources: Sequence[Source]) -> Offload:
        outside = next((each.name for each in sources if each.name.startswith("../")), "")
        if outside and self._wishes.test:
            raise BadInput(
                f"{outside} is outside the folder that --test copies", "run calib from the project's top"
            )
        self._top = patch_folder([each.path for each in sources])
        self._files = {each.path for each in sources}
        with TemporaryDirectory(prefix="calib-") as scratch:
            folder = Path(scratch).resolve()
            self._driver = Driver(folder, self._compiler, sources=sources)
            self._stopwatch = Stopwatch(folder, self._machine, self._compiler)
            self._note_limits(folder)
            self._driver.program(False)
            if self._wishes.run:
                self._rank(folder)
            for source in sources:
                try:
                    self._work_on(source)
                except Unhandled as why:
                    self._findings.append(Finding(source.name, "", 0, "unhandled", str(why)))
            openings = measured(self._openings, self._driver, self._stopwatch)
        tests = self._test()
        if self._shares:
            self._findings = [
                replace(e, share_of_time=round(self._shares.get(e.function, 0), 4)) for e in self._findings
            ]
        self._findings.sort(key=lambda each: (-(each.share_of_time or 0), ORDER.index(each.status)))
        provenance = {
            "calib": VERSION,
            "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
            "device": self._machine.device,
            "arch": self._machine.arch,
            "compiler": self._compiler.version,
        }
        found = tuple(self._findings), tuple(openings), tuple(self._unmatched)
        changes = {os.path.relpath(name, self._top): texts for name, texts in self._changes.items()}
        if outside := next((name for name in changes if name.startswith("../")), ""):
            self._notes.append(f"{outside} is outside this folder, so git apply needs --unsafe-paths for it")
        return Offload(provenance, *found, tests, tuple(self._notes), unified(changes))

    def _note_limits(self, folder: Path) -> None:
        if not sandbox(folder):
            self._notes.append("bubblewrap is not usable here, so your code ran with limits but no sandbox")
        if not self._machine.peers:
            self._notes.append("there is no other core, so nothing was timed with the others busy")
        if not energy.packages():
            self._notes.append("energy was not measured, since RAPL cannot be read")

    def _rank(self, folder: Path) -> None:
        self._progress.say("sampling the command")
        self._shares = shares_of_time(self._wishes.run, folder, self._compiler, self._wishes.seconds)
        if not self._shares:
            self._notes.append(
                "nothing is ranked: the command was too short to sample, or is linked statically"
            )

    def _work_on(self, source: Source) -> None:
        if is_far(source.path, self._top):
            raise Unhandled("its whole path would be in the patch, so run calib on it from its own folder")
        self._progress.say(f"{source.name}: looking for candidates")
        trial = Trial(source, self._driver, self._machine)
        self._openings += openings_in(source.name, trial.shapes.unit)
        discovery = Discovery(source, trial.text, trial.shapes, self._driver)
        others = {pair for pair in trial.in_headers().items() if pair[1] not in self._files} - self._seen
        self._seen |= others
        matches = discovery.matches(sorted(function for function, _ in others))
        adapted = self._adapted(trial, discovery, matches) if self._wishes.model else []
        known = {each.call.function for each in (*matches, *adapted)}
        for function in trial.earlier.keys() - known:
            why = discovery.unhandled.get(function, "it no longer matches the catalogue, or needs --model")
            discovery.unhandled[function] = f"it has an earlier patch, which may now be wrong: {why}"
        self._findings += [trial.finding(name, "unhandled", why) for name, why in discovery.unhandled.items()]
        self._unmatched += [
            f"{source.name}: {e}" for e in discovery.tried if e not in {*known, *discovery.unhandled}
        ]
        if not known:
            return
        self._progress.say(f"{source.name}: comparing old and new")
        candidates = trial.validated([*matches, *adapted])
        self._progress.say(f"{source.name}: timing")
        try:
            Decision(trial, candidates, self._stopwatch, self._wishes.mix).make()
        except Unhandled as why:
            for each in (each for each in candidates if each.passed):
                each.end("unhandled", str(why))
        for at, each in enumerate(candidates):
            if each.finding.function in trial.earlier and each.finding.status in ("near_miss", "untested"):
                each.end(each.finding.status, f"take its earlier patch out: {each.finding.reason}")
            self._findings.append(replace(each.finding, model=self._wishes.model * (at >= len(matches))))
        if swaps := [each.passed[0][0] for each in candidates if each.passed]:
            self._changes[source.name] = source.text, trial.version(swaps)

    def _adapted(self, trial: Trial, discovery: Discovery, matches: Sequence[Match]) -> list[Match]:
        def check(match: Match) -> str:
            candidate = trial.validated([match])[0]
            return "" if candidate.passed else candidate.finding.reason

        found, done = [], {*discovery.unhandled, *(each.call.function for each in matches)}
        rest = [each for each in trial.shapes.unit.own_functions() if each not in done]
        for function in sorted(rest, key=lambda each: -self._shares.get(each, 0)):
            try:
                call = discovery.call_of(function)
            except Unhandled:
                continue
            is_plain = all(each.kind in ("integer", "pointer") for each in call.signature.types)
            has_loop = "loop" in trial.shapes.of(function).traits
            if is_plain and has_loop and any(call.pointers) and discovery.shaped_like(function):
                if self._asked == MOST_ASKED:
                    self._notes.append(
                        f"the model was not asked about {function}, having had {MOST_ASKED} functions"
                    )
                    continue
                self._progress.say(f"{trial.source.name}: asking the model about {function}")
                self._asked += 1
                match, why = proposed(self._wishes.model, call, trial.shapes, discovery, check)
                found += [match] if match else []
                if not match and why:
                    discovery.unhandled[function] = f"the model's adapter was refused: {why}"
        return found

    def _test(self) -> TestRun | None:
        command = self._wishes.test
        changed = {name: new for name, (old, new) in self._changes.items() if new != old}
        if not (command and changed):
            return TestRun(command, "skipped", "there is no patch to test") if command else None
        self._progress.say("running your tests on a patched copy")
        tests = run_tests(command, changed, self._wishes.seconds)
        if tests.verdict == "fail":
            self._changes = {}
            self._findings = [
                replace(each, status="tests_failed", reason=f"{each.reason}, but your tests failed")
                if each.status in ("patched", "retuned")
                else each
                for each in self._findings
            ]
        return tests
