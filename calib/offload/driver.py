"""Calls the functions of a compiled library on given inputs, through templates/driver.c."""

import os
import re
import signal
import struct
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from calib.core.errors import CalibError
from calib.offload.findings import Unhandled
from calib.places.local.confinement import sandbox

NUMBER, BUFFER, INSIDE = range(3)
TOO_SLOW, TOO_LARGE, NOT_LOADED = 90, 91, 92
ALL_ONES = (1 << 64) - 1
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=8:symbolize=0:allocator_may_return_null=1"}
LONGEST_RUN_S = 120
Key = TypeVar("Key")


class Argument(NamedTuple):
    """A NUMBER, whose `size` masks the noise that it gets in repeats; a BUFFER, which repeats its `pattern`;
    or an address that is `size` bytes INSIDE the buffer of argument `value`.
    """

    kind: int
    value: int = 0
    size: int = 0
    misalignment: int = 0
    pattern: bytes = b""


Case = tuple[Argument, ...]
Outcome = tuple[int, dict[int, bytes]] | str  # a call's result and its buffers by argument, or how it failed


class Site(NamedTuple):
    """One comparison in the code. See `struct site` in the driver."""

    place: int
    times: int
    seen: int
    left: int
    right: int
    size: int
    in_case: int


@dataclass(frozen=True)
class Batch:
    """One that `shows` gives each result and buffer, in place of a digest. Repeats stop after `enough_ms`."""

    function: str
    cases: Sequence[Case]
    call_ms: int = 10_000
    repeats: int = 1
    enough_ms: int = 0
    shows: bool = False
    watches: bool = False

    @cached_property
    def packed(self) -> bytes:
        name = f"calib_call_{self.function}\0".encode("latin-1")
        room, flags = len(self.cases) * self.repeats, self.shows | self.watches << 1
        if self.shows:
            room += sum(each.size // 8 + 1 for case in self.cases for each in case if each.kind == BUFFER)
        parts = [_counted(name), _words(flags, self.call_ms, self.enough_ms, room, len(self.cases))]
        for case in self.cases:
            parts.append(_words(self.repeats, len(case)))
            for kind, value, size, misalignment, pattern in case:
                parts += (_words(kind, value & ALL_ONES, size, misalignment), _counted(pattern))
        return _words(sum(map(len, parts)) // 8) + b"".join(parts)

    def case_at(self, call: int) -> Case:
        """The input of that call. For a repeat, it is the one that the driver made at random."""
        case, repeat = self.cases[call // self.repeats], call % self.repeats
        for at, each in enumerate(case if repeat else ()):
            if each.kind == BUFFER:
                pattern = _words(*(_noise(repeat, at, place) for place in range(each.size // 8 + 1)))
                case = changed(case, at, each._replace(pattern=pattern))
            elif each.kind == NUMBER and each.size:
                case = changed(case, at, each._replace(value=_noise(repeat, at, 0) & each.size))
        return case


class Answers(NamedTuple):
    """`failure` says how the call after the last answer ended. `complaints` are the sanitizers'."""

    words: NDArray[np.uint64]
    failure: str
    sites: Sequence[Site]
    complaints: str


class Library(NamedTuple):
    """A compiled version of a file. `driver` is the command that loads it."""

    path: Path
    driver: tuple[str, ...]

    def run(self, batches: Mapping[Key, Batch]) -> dict[Key, Answers]:
        try:
            done = subprocess.run(
                [*sandbox(self.path.parent), *self.driver, self.path],
                input=b"".join(each.packed for each in batches.values()),
                capture_output=True,
                cwd=self.path.parent,
                env=ENVIRONMENT,
                timeout=LONGEST_RUN_S,
            )
        except subprocess.TimeoutExpired as error:
            raise Unhandled(f"its calls took over {LONGEST_RUN_S} s") from error
        said = done.stderr.decode(errors="replace")
        if done.returncode:
            raise CalibError(f"the program that calls the functions failed: {said[-300:].strip()}")
        rest, found = np.frombuffer(done.stdout, np.uint64), {}
        for key, complaints in zip(batches, said.split("\f"), strict=False):
            status, answers, sites = map(int, rest[:3])
            _, words, table, rest = np.split(rest, [3, 3 + answers, 3 + answers + 7 * sites])
            rows = table.reshape(-1, 7).tolist()
            found[key] = Answers(words, _failure(status, complaints), [Site(*e) for e in rows], complaints)
        return found

    def answers(self, batch: Batch) -> Answers:
        return self.run({0: batch})[0]

    def outcome(self, function: str, case: Case) -> Outcome:
        answers = self.answers(Batch(function, [case], shows=True))
        if answers.failure:
            return answers.failure
        rest, buffers = answers.words[1:].tobytes(), {}
        for at, each in enumerate(case):
            if each.kind == BUFFER:
                buffers[at], rest = rest[: each.size], rest[each.size + -each.size % 8 :]
        return int(answers.words[0]), buffers


def changed(case: Case, at: int, argument: Argument) -> Case:
    return (*case[:at], argument, *case[at + 1 :])


def _noise(repeat: int, argument: int, at: int) -> int:
    word = repeat << 28 | argument << 24 | at
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15 & ALL_ONES
    word = (word ^ word >> 29) * 0xD6E8FEB86659FD93 & ALL_ONES
    return word ^ word >> 32


def _words(*words: int) -> bytes:
    return struct.pack(f"={len(words)}Q", *words)


def _counted(data: bytes) -> bytes:
    """Its length, and then the data, padded to whole words."""
    return _words(len(data)) + data + bytes(-len(data) % 8)


def _failure(status: int, complaints: str) -> str:
    if fault := re.search(r"ERROR: AddressSanitizer: ([\w-]+)", complaints):
        return f"fails under the address sanitizer ({fault[1]})"
    code = os.waitstatus_to_exitcode(status)
    if code < 0:
        return f"crashes ({signal.strsignal(-code)})"
    return {
        0: "",
        TOO_SLOW: "runs past its time limit",
        TOO_LARGE: "runs past its memory limit",
        NOT_LOADED: f"cannot be loaded ({complaints.strip().rpartition('.so: ')[2]})",
    }.get(code, f"exits with status {code}")
