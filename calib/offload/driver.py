"""Builds versions of the user's file as libraries, and calls their functions through templates/driver.c."""

import os
import re
import signal
import struct
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from numpy.typing import NDArray

from calib.core.errors import CalibError, MissingTool
from calib.core.templates import fill
from calib.offload.catalogue.entries import TEMPLATES
from calib.offload.parse.c_types import Signature
from calib.offload.parse.unit import Unhandled
from calib.offload.project import Source
from calib.places.local.confinement import sandbox
from calib.toolchain.compiler import CompileFailed, Compiler

NUMBER, BUFFER, INSIDE = range(3)
TOO_SLOW, TOO_LARGE, NOT_LOADED = 90, 91, 92
ALL_ONES = (1 << 64) - 1
SANITIZERS = "-fsanitize=address,undefined"
# An optimised library has the user's own level, or else -O2.
STYLES = {
    "watched": ("-O0", "-fsanitize-coverage=trace-cmp"),
    "sanitized": ("-O1", SANITIZERS),
    "optimised": (),
}
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=8:symbolize=0:allocator_may_return_null=1"}
LIBRARY_FLAGS = ("-w", "-Wno-error", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections")
LONGEST_RUN_S = 120


class Argument(NamedTuple):
    """A number, whose `size` masks the noise that it gets in repeats; a buffer, which repeats its `pattern`;
    or an address that is `size` bytes inside the buffer of argument `value`.
    """

    kind: int
    value: int = 0
    size: int = 0
    misalignment: int = 0
    pattern: bytes = b""

    def content(self, most: int) -> bytes:
        size = min(most, self.size)
        return (self.pattern * (size // len(self.pattern) + 1))[:size]


Case = tuple[Argument, ...]


class Comparison(NamedTuple):
    """See `struct site` in the driver."""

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


@dataclass(frozen=True)
class Answers:
    """`failure` says how the call after the last answer ended. `complaints` are the sanitizers'."""

    words: NDArray[np.uint64]
    failure: str
    comparisons: Sequence[Comparison]
    complaints: str


class Call(NamedTuple):
    """`set_up` must be called first, and `objects` have the tables that it takes from other files."""

    function: str
    signature: Signature
    set_up: Sequence[str] = ()
    objects: Sequence[str] = ()

    @property
    def returns(self) -> bool:
        return self.signature.result.kind != "void"

    @property
    def pointers(self) -> list[bool]:
        return [each.kind == "pointer" for each in self.signature.types]


class Definition(NamedTuple):
    """A table of `size` bytes, in the object file that `source` compiles to."""

    source: Source
    object: str
    size: int


class Driver:
    """`launcher` goes before the driver's command, as an emulator does. `sources` are all of the user's."""

    def __init__(
        self, folder: Path, compiler: Compiler, launcher: Sequence[str] = (), sources: Sequence[Source] = ()
    ) -> None:
        self.sources, self._objects = sources, dict[str, Path]()
        self.folder, self.compiler, self._launcher = folder, compiler, launcher
        self._numbers = count()
        self._programs: dict[bool, Path] = {}
        # gcc can leave out what is not called, which in a long file is nearly everything.
        self._pruning = [] if "clang" in compiler.version else ["-fwhole-program"]

    def preprocessed(self, source: Source, text: str) -> str:
        path = self._written(text)
        self._compile(source, path, ["-E", "-dD", "-w", "-o", f"{path.stem}.i"])
        return path.with_suffix(".i").read_bytes().decode("latin-1")

    def check_syntax(self, source: Source, text: str) -> None:
        """With the user's own warnings."""
        self._compile(source, self._written(text), ["-fsyntax-only"])

    def library(
        self,
        source: Source,
        text: str,
        style: str,
        calls: Sequence[Call],
        extra: str = "",
        switches: Sequence[str] = (),
    ) -> Path:
        """Raises Unhandled. `extra` is more C, and `switches` are macros that the text must define."""
        path = self._written(text + fill(TEMPLATES, "calls.c", calls=calls, extra=extra, switches=switches))
        flags = [*STYLES[style], *(self._pruning if style != "watched" else ()), *LIBRARY_FLAGS]
        flags += ["-shared", "-Wl,--gc-sections"]
        library = path.with_name(f"{path.stem}-{style}.so")
        if objects := sorted({name for each in calls for name in each.objects}):
            flags += [*objects, "-Wl,--allow-multiple-definition"]
        self._compile(source, path, [*flags, "-Dmain=calib_main", "-o", library.name])
        return library

    def definitions_of(self, table: str) -> list[Definition]:
        found = []
        for source in (each for each in self.sources if table in each.text):
            with suppress(Unhandled):
                if source.name not in self._objects:
                    path = self._written(source.text)
                    self._compile(source, path, ["-c", "-O0", *LIBRARY_FLAGS])
                    self._objects[source.name] = path.with_suffix(".o")
                with self._objects[source.name].open("rb") as file:
                    symbols = ELFFile(file).get_section_by_name(".symtab")
                    named = (
                        symbols.get_symbol_by_name(table) if isinstance(symbols, SymbolTableSection) else []
                    )
                found += [
                    Definition(source, self._objects[source.name].name, each["st_size"])
                    for each in named or ()
                    if each["st_shndx"] != "SHN_UNDEF" and each["st_info"]["bind"] != "STB_LOCAL"
                ]
        if not found:
            raise Unhandled(f"it uses {table}, which none of the given files defines")
        return found

    def run(self, library: Path, batches: Sequence[Batch]) -> list[Answers]:
        program = self.program("sanitized" in library.name)
        try:
            done = subprocess.run(
                [*sandbox(self.folder), *self._launcher, str(program), str(library)],
                input=b"".join(map(_packed, batches)),
                capture_output=True,
                cwd=self.folder,
                env=ENVIRONMENT,
                timeout=LONGEST_RUN_S,
            )
        except subprocess.TimeoutExpired as error:
            raise Unhandled(f"its calls took over {LONGEST_RUN_S} s") from error
        said = done.stderr.decode(errors="replace")
        if done.returncode:
            raise CalibError(f"the program that calls the functions failed: {said[-300:].strip()}")
        words, found = np.frombuffer(done.stdout, np.uint64), []
        for complaints in said.split("\f")[: len(batches)]:
            status, answers, sites = map(int, words[:3])
            end = 3 + answers + 7 * sites
            comparisons = [Comparison(*row) for row in words[3 + answers : end].reshape(-1, 7).tolist()]
            found.append(
                Answers(words[3 : 3 + answers], _failure(status, complaints), comparisons, complaints)
            )
            words = words[end:]
        return found

    def program(self, is_sanitized: bool) -> Path:
        if is_sanitized not in self._programs:
            name = "driver-sanitized" if is_sanitized else "driver"
            try:
                if not self._programs:
                    self.compiler.run(["-O2", "-c", str(TEMPLATES / "driver.c")], self.folder)
                # The sanitizers of some compilers crash at random in a position-independent program.
                linking = [
                    "-no-pie",
                    "-rdynamic",
                    *[SANITIZERS, "-Wl,--allow-multiple-definition"] * is_sanitized,
                ]
                self.compiler.run(["driver.o", *linking, "-o", name, "-ldl"], self.folder)
            except CompileFailed as error:
                raise MissingTool(
                    f"the compiler cannot build a program{' with sanitizers' * is_sanitized}: {error}",
                    "install libasan and libubsan for gcc, or libclang-rt-dev for clang",
                ) from error
            self._programs[is_sanitized] = self.folder / name
        return self._programs[is_sanitized]

    def _written(self, text: str) -> Path:
        path = self.folder / f"version{next(self._numbers)}.c"
        path.write_bytes(text.encode("latin-1", errors="replace"))
        return path

    def _compile(self, source: Source, path: Path, arguments: Sequence[str]) -> None:
        try:
            own = ["-O2", "-iquote", str(source.path.parent), *source.flags]
            self.compiler.run([*own, *arguments, path.name], self.folder)
        except CompileFailed as error:
            raise Unhandled(f"it does not compile: {str(error).replace(path.name, source.name)}") from error


def repeated(case: Case, repeat: int) -> Case:
    """The input that the driver made for that repeat."""

    def again(at: int, each: Argument) -> Argument:
        if each.kind == BUFFER:
            words = (_noise(repeat, at, place).to_bytes(8, "little") for place in range(each.size // 8 + 1))
            return each._replace(pattern=b"".join(words))
        return (
            each._replace(value=_noise(repeat, at, 0) & each.size)
            if each.kind == NUMBER and each.size
            else each
        )

    return tuple(again(at, each) for at, each in enumerate(case)) if repeat else case


def shown(driver: Driver, library: Path, batch: Batch) -> tuple[int, dict[int, bytes]] | str:
    """One call's result and its buffers afterwards, by argument; or how it failed."""
    answers = driver.run(library, [replace(batch, shows=True)])[0]
    if answers.failure:
        return answers.failure
    rest, buffers = answers.words[1:].tobytes(), {}
    for at, each in enumerate(batch.cases[0]):
        if each.kind == BUFFER:
            buffers[at], rest = rest[: each.size], rest[each.size + -each.size % 8 :]
    return int(answers.words[0]), buffers


def _noise(repeat: int, argument: int, at: int) -> int:
    word = repeat << 28 | argument << 24 | at
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15 & ALL_ONES
    word = (word ^ word >> 29) * 0xD6E8FEB86659FD93 & ALL_ONES
    return word ^ word >> 32


def _packed(batch: Batch) -> bytes:
    name = f"calib_call_{batch.function}\0".encode("latin-1")
    room = len(batch.cases) * batch.repeats
    if batch.shows:
        room += sum(each.size // 8 + 1 for case in batch.cases for each in case if each.kind == BUFFER)
    flags = batch.shows | batch.watches << 1
    parts = [
        _words(len(name)),
        _padded(name),
        _words(flags, batch.call_ms, batch.enough_ms, room, len(batch.cases)),
    ]
    for case in batch.cases:
        parts.append(_words(batch.repeats, len(case)))
        for kind, value, size, misalignment, pattern in case:
            parts += (_words(kind, value & ALL_ONES, size, misalignment, len(pattern)), _padded(pattern))
    return _words(sum(map(len, parts)) // 8) + b"".join(parts)


def _words(*words: int) -> bytes:
    return struct.pack(f"={len(words)}Q", *words)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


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
