"""The order of the work: for each file find, compare and time; and then run the user's tests."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from calib.backends.cpu.host import describe_host
from calib.core.errors import BadInput
from calib.core.progress import Progress
from calib.core.version import VERSION
from calib.offload.builder import Builder
from calib.offload.c_file import CFile
from calib.offload.commands import run_tests
from calib.offload.compare.candidates import compared
from calib.offload.find.adapters import adapted, may_adapt
from calib.offload.find.matching import Match, find_matches
from calib.offload.findings import IN_THE_PATCH, Finding, Offload, Opening, Status, TestRun, Unhandled
from calib.offload.measure import energy
from calib.offload.measure.break_even import Mix
from calib.offload.measure.decision import Decision
from calib.offload.measure.openings import measured, openings_in
from calib.offload.measure.ranking import shares_of_time
from calib.offload.measure.timing import Stopwatch
from calib.offload.patch.swaps import patched, unified
from calib.offload.project import Source
from calib.offload.sharing import is_far, patch_folder
from calib.places.local.confinement import sandbox
from calib.toolchain.compiler import find_compiler

MOST_ASKED = 8


@dataclass(frozen=True)
class Settings:
    """`run` and `test` are commands for a shell, and each may take `seconds`."""

    run: str = ""
    test: str = ""
    seconds: int = 600
    mix: Mix = field(default_factory=dict)
    model: str = ""


def offload(sources: list[Source], settings: Settings, progress: Progress) -> Offload:
    if settings.test and (outside := next((e.name for e in sources if e.name.startswith("../")), "")):
        raise BadInput(
            f"{outside} is outside the folder that --test copies", "run calib from the project's top"
        )
    with TemporaryDirectory(prefix="calib-") as scratch:
        return _Run(sources, settings, progress, Path(scratch).resolve()).result()


class _Run:
    def __init__(self, sources: list[Source], settings: Settings, progress: Progress, folder: Path) -> None:
        self._sources, self._settings, self._progress = sources, settings, progress
        self._machine, self._top = describe_host(), patch_folder([each.path for each in sources])
        self._builder = Builder(folder, find_compiler(self._machine.arch))
        self._stopwatch = Stopwatch(folder, self._machine, self._builder.compiler)
        self._findings: list[Finding] = []
        self._openings: list[Opening] = []
        self._unmatched: list[str] = []
        self._notes: list[str] = []
        self._changes: dict[str, tuple[str, str]] = {}
        self._shares: Mapping[str, float] = {}
        self._asked = 0
        self._seen: set[tuple[str, Path]] = set()  # the functions of headers, which many files share

    def result(self) -> Offload:
        self._prepare()
        for source in self._sources:
            try:
                self._work_on(source)
            except Unhandled as why:
                self._findings.append(Finding(source.name, "", 0, "unhandled", str(why)))
        openings = tuple(measured(self._openings, self._builder, self._stopwatch))
        tests, findings = self._test(), self._findings
        if self._shares:
            findings = [replace(e, share_of_time=round(self._shares.get(e.function, 0), 4)) for e in findings]
        findings.sort(key=lambda each: (-(each.share_of_time or 0), get_args(Status).index(each.status)))
        provenance = {
            "calib": VERSION,
            "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
            "device": self._machine.device,
            "arch": self._machine.arch,
            "compiler": self._builder.compiler.version,
        }
        changes = {os.path.relpath(name, self._top): texts for name, texts in self._changes.items()}
        if outside := next((name for name in changes if name.startswith("../")), ""):
            self._notes.append(f"{outside} is outside this folder, so git apply needs --unsafe-paths for it")
        found = tuple(findings), openings, tuple(self._unmatched), tests, tuple(self._notes)
        return Offload(provenance, *found, unified(changes), "\n".join(self._builder.private_errors))

    def _prepare(self) -> None:
        builder, settings, note = self._builder, self._settings, self._notes.append
        if not sandbox(builder.folder):
            note("bubblewrap is not usable here, so your code ran with limits but no sandbox")
        if not self._machine.peers:
            note("there is no other core, so nothing was timed with the others busy")
        if not energy.packages():
            note("energy was not measured, since RAPL cannot be read")
        builder.driver(is_sanitized=False)  # so that a broken compiler is not blamed on the user's files
        if settings.run:
            self._progress.say("sampling the command")
            self._shares = shares_of_time(settings.run, builder.folder, builder.compiler, settings.seconds)
            if not self._shares:
                note("nothing is ranked: the command was too short to sample, or is linked statically")

    def _work_on(self, source: Source) -> None:
        if is_far(source.path, self._top):
            raise Unhandled("its whole path would be in the patch, so run calib on it from its own folder")
        self._progress.say(f"{source.name}: looking for candidates")
        file = CFile(source, self._sources, self._builder)
        self._openings += openings_in(file)
        functions, given = [*file.own_functions], {each.path for each in self._sources}
        for function, header in file.functions_in_headers().items():
            if header not in given and (function.name, header) not in self._seen:
                self._seen.add((function.name, header))
                functions.append(function)
        matches, unhandled, called = find_matches(file, functions)
        proposed = self._ask_model(file, matches, unhandled) if self._settings.model else []
        known = {each.function.name for each in (*matches, *proposed)}
        for name in sorted(file.earlier.keys() - known):
            why = unhandled.get(name, "it no longer matches the catalogue, or needs --model")
            unhandled[name] = f"it has an earlier patch, which may now be wrong: {why}"
        self._findings += [file.finding(name, "unhandled", why) for name, why in unhandled.items()]
        self._unmatched += [f"{source.name}: {each}" for each in called if each not in {*known, *unhandled}]
        if known:
            self._judge(file, matches, proposed)

    def _judge(self, file: CFile, matches: Sequence[Match], proposed: Sequence[Match]) -> None:
        source = file.source
        self._progress.say(f"{source.name}: comparing old and new")
        candidates = compared(file, [*matches, *proposed], self._machine)
        if running := [each for each in candidates if each.passed]:
            self._progress.say(f"{source.name}: timing")
            try:
                Decision(file, running, self._stopwatch, self._settings.mix).make()
            except Unhandled as why:
                for each in (each for each in running if each.passed):
                    each.end("unhandled", str(why))
        for at, each in enumerate(candidates):
            if each.finding.function in file.earlier and each.finding.status in ("near_miss", "untested"):
                each.update(reason=f"take its earlier patch out: {each.finding.reason}")
            self._findings.append(replace(each.finding, model=self._settings.model * (at >= len(matches))))
        if swaps := [each.swap for each in candidates if each.passed]:
            self._changes[source.name] = source.text, patched(source.text, swaps)

    def _ask_model(self, file: CFile, matches: Sequence[Match], unhandled: dict[str, str]) -> list[Match]:
        def check(match: Match) -> str:
            (candidate,) = compared(file, [match], self._machine)
            return "" if candidate.passed else candidate.finding.reason

        found, done = [], {*unhandled, *(each.function.name for each in matches)}
        rest = [each for each in file.own_functions if each.name not in done]
        for function in sorted(rest, key=lambda each: -self._shares.get(each.name, 0)):
            try:
                call, name = file.call_of(function), function.name
            except Unhandled:
                continue
            if not may_adapt(function):
                continue
            if self._asked == MOST_ASKED:
                self._notes.append(f"the model was not asked about {name}, having had {MOST_ASKED} functions")
                continue
            self._progress.say(f"{file.source.name}: asking the model about {name}")
            self._asked += 1
            if isinstance(outcome := adapted(self._settings.model, file, call, check), Match):
                found.append(outcome)
            elif outcome:
                unhandled[name] = f"the model's adapter was refused: {outcome}"
        return found

    def _test(self) -> TestRun | None:
        command = self._settings.test
        changed = {name: new for name, (old, new) in self._changes.items() if new != old}
        if not (command and changed):
            return TestRun(command, "skipped", "there is no patch to test") if command else None
        self._progress.say("running your tests on a patched copy")
        tests = run_tests(command, changed, self._settings.seconds)
        if tests.verdict == "fail":
            self._changes = {}
            for at, each in enumerate(self._findings):
                if each.status in IN_THE_PATCH:
                    reason = f"{each.reason}, but your tests failed"
                    self._findings[at] = replace(each, status="tests_failed", reason=reason)
        return tests
