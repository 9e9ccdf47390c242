"""Takes one file's matches through validation, and keeps the swaps that behave like the original."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from pycparser import c_ast

from calib.core.machine import Machine
from calib.offload.compare.comparison import Differs, Validation, with_limits, with_null_checks
from calib.offload.driver import Driver
from calib.offload.find.matching import Match
from calib.offload.findings import Finding, Status, Tried
from calib.offload.parse.effects import setters_and_statics
from calib.offload.parse.functions import Shapes
from calib.offload.parse.macros import Places
from calib.offload.parse.unit import Unhandled, Unit
from calib.offload.patch.state import State
from calib.offload.patch.text import Swap, earlier_swaps, own_lines, patched, suffix_for, without_swaps
from calib.offload.project import Source

STYLES = ("sanitized", "optimised")
RANDOM_MS, ALL_RANDOM_MS = 1000, 4000
MOST_WORKERS = 4
NO_VECTORS = ("-mgeneral-regs-only", "-mno-sse", "-mno-sse2")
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
        self.shapes = Shapes(Unit(preprocessed, _is_included(source, driver.sources)))
        self._state = State(source, self.text, self.shapes, driver)
        self._places = Places(self.text, self.shapes.unit, preprocessed)
        self.earlier = earlier_swaps(source.text)
        self._taken = preprocessed
        self._suffixes: dict[str, str] = {}

    def in_headers(self) -> dict[str, Path]:
        """The functions of the project's headers that this file's own name."""
        unit = self.shapes.unit
        named = (word for each in unit.own_functions() for word in unit.functions[each].texts)
        homes = {e: self._places.header_of(e) for e in dict.fromkeys(named) if e in unit.functions}
        return {function: path for function, path in homes.items() if path}

    def finding(self, function: str, status: Status, reason: str) -> Finding:
        known = self.shapes.unit.functions.get(function)
        header = self._places.header_of(function) if known else None
        name = os.path.relpath(header) if header else self.source.name
        return Finding(name, function, known.tokens[0].line if known else 0, status, reason)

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
            candidates.append(
                Candidate(with_limits(with_null_checks(match, self.driver), self.driver), finding)
            )
        swaps = [self.swaps_for(each) for each in candidates]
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

    def swaps_for(self, candidate: Candidate) -> list[Swap]:
        """Those to be tested. If there are none, the candidate says why."""
        try:
            return self._swaps(candidate)
        except Unhandled as why:
            candidate.end("unhandled", f"it computes {candidate.match.binding.entry.title}, but {why}")
            return []

    def _swaps(self, candidate: Candidate) -> list[Swap]:
        binding = candidate.match.binding
        function, title = binding.function, binding.entry.title
        usable = [each for each in binding.entry.implementations if each.runs_on(self._machine)]
        if function not in self._suffixes:
            self._suffixes[function] = suffix_for(function, self.source.text, self._taken)
            self._taken += f" {function}{self._suffixes[function]}_offload"
        suffix = self._suffixes[function]
        if why := self._obstacle(candidate):
            raise Unhandled(why)
        state = self._state.expected(candidate.match)
        if earlier := self.earlier.get(function):
            swaps = [
                Swap(binding, each, None, suffix=suffix, state=state)
                for each in usable
                if (each.name, each.arch) == earlier
            ]
            if not swaps:
                candidate.end(
                    "unsupported", f"its patch is for {' on '.join(earlier)}, which this machine cannot run"
                )
            elif state and swaps[0].as_tested not in self.source.text:
                raise Unhandled(
                    f"its earlier patch does not check {state[0].name}: take it out, and run again"
                )
            return swaps
        if not usable:
            own = [each for each in binding.entry.implementations if each.arch == self._machine.arch]
            needs = " and ".join(own[0].needs) if own else "another architecture"
            candidate.end(
                "unsupported", f"it computes {title}, but that needs {needs}, which this machine lacks"
            )
            return []
        reached = self.shapes.reached_from([function, *candidate.match.call.set_up])
        place = self._places.of(function, reached, setters_and_statics(reached, self.shapes))
        # C89 has no declaration after a statement, so the original gets a block, unless it mixes them too.
        items = self.shapes.unit.function(function).body.block_items or []
        declares = [isinstance(each, c_ast.Decl | c_ast.Typedef) for each in items]
        encloses = any(declares) and declares == sorted(declares, reverse=True)
        return [Swap(binding, each, place, encloses, suffix=suffix, state=state) for each in usable]

    def _obstacle(self, candidate: Candidate) -> str:
        binding, flags = candidate.match.binding, self.source.flags
        if self._places.header_of(binding.function):
            return "it is in a header, which is patched only if it is among the files"
        if any(each.name == "libc" for each in binding.entry.implementations):
            if "-ffreestanding" in flags or {"memcpy", "memset"} & {*self.shapes.unit.own_functions()}:
                return "the C library's own may be built on it here"
        elif forbidding := next((each for each in flags if each in NO_VECTORS), ""):
            return f"{forbidding} keeps this file off the vector registers"
        return ""

    def _built(self, swaps: Sequence[Swap], matches: Sequence[Match]) -> list[Built]:
        try:
            libraries = {style: self.library(swaps, matches, style) for style in STYLES}
        except Unhandled as why:
            if len(swaps) == 1:
                return [Built(swaps[0], {}, [], str(why))]
            return [built for each in swaps for built in self._built([each], matches)]
        return [Built(each, libraries, own_lines(self.version(swaps))) for each in swaps]


def _is_included(source: Source, sources: Sequence[Source]) -> bool:
    include = re.compile(rf'#\s*include\s*["<](.*/)?{re.escape(source.path.name)}[">]')
    return source.path.suffix != ".c" or any(include.search(each.text) for each in sources)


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
            fault = (
                "calib's own code is wrong"
                if swap.place
                else "its earlier patch is wrong now, and must be taken out"
            )
            candidate.note(swap.implementation.name, f"{fault}: given {witness.text}, it {witness.new}")
    if not candidate.passed:
        candidate.end("unhandled", f"it computes {title}, but {candidate.finding.tried[0].outcome}")
        return
    candidate.finding = replace(candidate.finding, tested=validation.tested, notes=tuple(validation.notes))
    if validation.untested:
        candidate.end("untested", f"it agreed with {title} on every input, but {validation.untested}")
