"""Builds every swap for a file's matches, and keeps those that behave like the original."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from calib.core.machine import Machine
from calib.offload.builder import Call, Item, Result, in_halves
from calib.offload.c_file import MARKED, CFile
from calib.offload.compare.comparison import Comparison, Differs, with_guards
from calib.offload.driver import Library
from calib.offload.find.matching import Match
from calib.offload.findings import Finding, Status, Tried, Unhandled
from calib.offload.patch.swaps import Swap, Unsupported, patched, patched_library, swaps_for

STYLES = ("sanitized", "optimised")
RANDOM_MS, ALL_RANDOM_MS = 1000, 4000
MOST_WORKERS = 4


@dataclass(eq=False)
class Candidate:
    """A match, and what has been found of it so far.

    `passed` has each swap that is still in the running, with its optimised library.
    """

    match: Match
    finding: Finding
    passed: list[tuple[Swap, Library]] = field(default_factory=list)

    @property
    def swap(self) -> Swap:
        return self.passed[0][0]

    def update(self, **fields: Any) -> None:
        self.finding = replace(self.finding, **fields)

    def note(self, swap: Swap, outcome: str) -> None:
        self.update(tried=(*self.finding.tried, Tried(swap.implementation.name, outcome)))

    def end(self, status: Status, reason: str, **fields: Any) -> None:
        self.update(status=status, reason=reason, **fields)
        self.passed = []


class Version(NamedTuple):
    """The file with a swap, compiled in each style; or else why it does not compile."""

    swap: Swap
    libraries: dict[str, Library]
    new_lines: Sequence[range] = ()
    failure: str = ""


def compared(file: CFile, matches: Sequence[Match], machine: Machine) -> list[Candidate]:
    candidates, swaps, calls = [], [], [each.call for each in matches]
    for match in map(with_guards, matches):
        candidates.append(candidate := Candidate(match, file.finding(match.function.name, "patched", "")))
        candidate.update(entry=match.binding.entry.name)
        try:
            swaps.append(swaps_for(file, match, machine))
        except Unhandled as why:
            candidate.end("unhandled", f"it computes {match.binding.entry.title}, but {why}")
        except Unsupported as why:
            candidate.end("unsupported", str(why))
    if not swaps:
        return candidates
    file.builder.driver(is_sanitized=True)
    old = dict(zip(STYLES, _in_parallel(lambda style: file.library(style, calls), STYLES), strict=True))
    # One version of the file holds every function's first implementation, the next their second, and so on.
    rows = [[*filter(None, each)] for each in zip_longest(*swaps)]
    versions = [*chain(*_in_parallel(lambda row: _versions(file, row, calls), rows))]
    random_ms = min(RANDOM_MS, ALL_RANDOM_MS // len(matches))

    def compare(candidate: Candidate) -> None:
        if own := [each for each in versions if each.swap.binding is candidate.match.binding]:
            try:
                _compare(candidate, own, Comparison(candidate.match, old, random_ms))
            except Unhandled as why:
                candidate.end("unhandled", str(why))

    _in_parallel(compare, candidates)
    return candidates


def _versions(file: CFile, swaps: Sequence[Swap], calls: Sequence[Call]) -> list[Version]:
    failed: list[Version] = []

    def build(some: Sequence[Swap]) -> list[Version]:
        libraries = {style: patched_library(file, some, style, calls) for style in STYLES}
        text = patched(file.source.text, some)
        spans = (each.span() for each in MARKED.finditer(text))
        lines = [range(text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 2) for start, end in spans]
        return [Version(each, libraries, lines) for each in some]

    def on_failure(some: Sequence[Swap], why: Unhandled) -> None:
        if len(some) == 1:
            failed.append(Version(some[0], {}, failure=str(why)))

    return in_halves(build, swaps, on_failure) + failed


def _compare(candidate: Candidate, versions: Sequence[Version], comparison: Comparison) -> None:
    title = candidate.match.binding.entry.title
    for swap, libraries, new_lines, failure in versions:
        if failure:
            candidate.note(swap, f"with this code, {failure}")
            continue
        try:
            comparison.check(libraries, new_lines)
            candidate.passed.append((swap, libraries["optimised"]))
        except Differs as differs:
            witness = differs.witness
            if not differs.is_ours:
                difference = f"given {witness.text}, it {witness.old}, where {title} {witness.new}"
                candidate.end("near_miss", f"it is nearly {title}, but {difference}", input=witness)
                return
            earlier = "its earlier patch is wrong now, and must be taken out"
            fault = "calib's own code is wrong" if swap.place else earlier
            candidate.note(swap, f"{fault}: given {witness.text}, it {witness.new}")
    if not candidate.passed:
        candidate.end("unhandled", f"it computes {title}, but {candidate.finding.tried[0].outcome}")
        return
    candidate.update(tested=comparison.tested, notes=comparison.notes)
    if comparison.untested:
        candidate.end("untested", f"it agreed with {title} on every input, but {comparison.untested}")


def _in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(min(MOST_WORKERS, len(os.sched_getaffinity(0)))) as pool:
        return list(pool.map(work, items))  # which cancels the rest on an error or on Ctrl-C
