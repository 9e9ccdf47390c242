"""Takes one file's matches through validation, and keeps the swaps that behave like the original."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from pycparser import c_ast

from calib.core.machine import Machine
from calib.offload.discovery import Match
from calib.offload.driver import Driver
from calib.offload.findings import Finding, Status, Tried
from calib.offload.patching import Swap, earlier_swaps, own_lines, patched, without_swaps
from calib.offload.places import Places
from calib.offload.project import Source
from calib.offload.shape import Shapes
from calib.offload.unit import Unhandled, Unit
from calib.offload.validation import Differs, Validation, with_null_checks

STYLES = ("sanitized", "optimised")
RANDOM_MS, ALL_RANDOM_MS = 1000, 4000
MOST_WORKERS = 4
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Candidate:
    """`passed` has each swap that is still in the running, with its optimised library."""

    match: Match
    finding: Finding
    passed: list[tuple[Swap, Path]] = field(default_factory=list)

    def end(self, status: Status, reason: str) -> None:
        self.finding, self.passed = replace(self.finding, status=status, reason=reason), []

    def note(self, implementation: str, outcome: str) -> None:
        self.finding = replace(self.finding, tried=(*self.finding.tried, Tried(implementation, outcome)))


class Built(NamedTuple):
    """A version of the file that has the swap, by style; or else why there is none."""

    swap: Swap
    libraries: dict[str, Path]
    own_lines: Sequence[range]
    failure: str = ""


class Trial:
    """Raises Unhandled for a file that cannot be read as C."""

    def __init__(self, source: Source, driver: Driver, machine: Machine) -> None:
        self.source, self.driver, self._machine = source, driver, machine
        self.text = without_swaps(source.text)
        preprocessed = driver.preprocessed(source, self.text)
        self.shapes = Shapes(Unit(preprocessed))
        self._places = Places(self.text, self.shapes.unit, preprocessed)
        self.earlier = earlier_swaps(source.text)

    def finding(self, function: str, status: Status, reason: str) -> Finding:
        known = self.shapes.unit.functions.get(function)
        return Finding(self.source.name, function, known.tokens[0].line if known else 0, status, reason)

    def library(self, swaps: Sequence[Swap], matches: Sequence[Match], style: str) -> Path:
        """With no swaps it is the original, without any earlier patch."""
        calls, switches = [each.call for each in matches], [each.switch for each in swaps]
        return self.driver.library(self.source, self.version(swaps), style, calls, switches=switches)

    def version(self, swaps: Sequence[Swap]) -> str:
        return patched(self.source.text, swaps) if swaps else self.text

    def validated(self, matches: Sequence[Match]) -> list[Candidate]:
        candidates = []
        for match in matches:
            finding = replace(
                self.finding(match.call.function, "patched", ""), entry=match.binding.entry.name
            )
            candidates.append(Candidate(with_null_checks(match, self.driver), finding))
        swaps = [self._swaps(each) for each in candidates]
        if not any(swaps):
            return candidates
        self.driver.program(True)
        # One version holds every function's first implementation, the next their second, and so on.
        versions = [[each[at] for each in swaps if each[at:]] for at in range(max(map(len, swaps)))]
        old = dict(
            zip(STYLES, in_parallel(lambda style: self.library([], matches, style), STYLES), strict=True)
        )
        built = [
            each for found in in_parallel(lambda each: self._built(each, matches), versions) for each in found
        ]
        random_ms = min(RANDOM_MS, ALL_RANDOM_MS // len(matches))

        def validate(candidate: Candidate) -> None:
            if own := [each for each in built if each.swap.binding is candidate.match.binding]:
                try:
                    _validate(candidate, own, Validation(candidate.match, old, self.driver, random_ms))
                except Unhandled as why:
                    candidate.end("unhandled", str(why))

        in_parallel(validate, candidates)
        return candidates

    def _swaps(self, candidate: Candidate) -> list[Swap]:
        binding = candidate.match.binding
        function, title = binding.function, binding.entry.title
        usable = [each for each in binding.entry.implementations if each.runs_on(self._machine)]
        if earlier := self.earlier.get(function):
            swaps = [Swap(binding, each, None) for each in usable if (each.name, each.arch) == earlier]
            if not swaps:
                candidate.end(
                    "unsupported", f"its patch is for {' on '.join(earlier)}, which this machine cannot run"
                )
            return swaps
        if not usable:
            own = [each for each in binding.entry.implementations if each.arch == self._machine.arch]
            needs = " and ".join(own[0].needs) if own else "another architecture"
            candidate.end(
                "unsupported", f"it computes {title}, but that needs {needs}, which this machine lacks"
            )
            return []
        try:
            place = self._places.of(
                function, self.shapes.reached_from([function, *candidate.match.call.set_up])
            )
        except Unhandled as why:
            candidate.end("unhandled", f"it computes {title}, but {why}")
            return []
        # C89 has no declaration after a statement, so the original gets a block, unless it mixes them too.
        items = self.shapes.unit.function(function).body.block_items or []
        declares = [isinstance(each, c_ast.Decl | c_ast.Typedef) for each in items]
        encloses = any(declares) and declares == sorted(declares, reverse=True)
        return [Swap(binding, each, place, encloses) for each in usable]

    def _built(self, swaps: Sequence[Swap], matches: Sequence[Match]) -> list[Built]:
        try:
            libraries = {style: self.library(swaps, matches, style) for style in STYLES}
        except Unhandled as why:
            if len(swaps) == 1:
                return [Built(swaps[0], {}, [], str(why))]
            return [built for each in swaps for built in self._built([each], matches)]
        return [Built(each, libraries, own_lines(self.version(swaps))) for each in swaps]


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    pool = ThreadPoolExecutor(min(MOST_WORKERS, len(os.sched_getaffinity(0))))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def _validate(candidate: Candidate, versions: Sequence[Built], validation: Validation) -> None:
    title = candidate.match.binding.entry.title
    for swap, libraries, lines, failure in versions:
        if failure:
            candidate.note(swap.implementation.name, f"with this code, {failure.removeprefix('it ')}")
            continue
        try:
            validation.compare(libraries, lines)
            candidate.passed.append((swap, libraries["optimised"]))
        except Differs as differs:
            witness = differs.witness
            if not differs.is_ours:
                candidate.finding = replace(candidate.finding, input=witness)
                candidate.end(
                    "near_miss",
                    f"it is nearly {title}, but given {witness.text}, it {witness.old}, "
                    f"where {title} {witness.new}",
                )
                return
            candidate.note(
                swap.implementation.name, f"calib's own code is wrong: given {witness.text}, it {witness.new}"
            )
    if not candidate.passed:
        candidate.end("unhandled", f"it computes {title}, but {candidate.finding.tried[0].outcome}")
        return
    candidate.finding = replace(candidate.finding, tested=validation.tested, notes=tuple(validation.notes))
    if validation.untested:
        candidate.end("untested", f"it agreed with {title} on every input, but {validation.untested}")
