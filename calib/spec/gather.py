"""Reads a spec and the files that it uses, and sorts their lines into the top level and the blocks."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.position import Position
from calib.core.signature import Catalogue
from calib.spec import limits, syntax
from calib.spec.diagnostics import Diagnostics, either
from calib.spec.lines import Line, Origin, Rank
from calib.spec.loops import Unroller
from calib.spec.parser import parse
from calib.spec.paths import find_file, neighbours
from calib.spec.source import Source
from calib.spec.values import Text

KINDS = ("cpu", "cuda")


@dataclass(frozen=True)
class Block:
    """A target as it was written, in a file in `folder`."""

    statement: syntax.Target
    folder: Path
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Gathered:
    top_level: tuple[Line, ...]
    blocks: tuple[Block, ...]
    digest: str
    agents: tuple[tuple[syntax.Agent, Origin], ...]


@dataclass(frozen=True)
class _File:
    statements: tuple[syntax.Statement, ...]
    kind: str


@dataclass
class _Level:
    """The top level or one block, with the files that it has used for each kind."""

    lines: list[Line] = field(default_factory=list)
    used: set[tuple[Path, str]] = field(default_factory=set)


def gather(path: Path, catalogue: Catalogue, libraries: Path, diagnostics: Diagnostics) -> Gathered:
    return _Gatherer(path, catalogue, libraries, diagnostics).run()


class _Gatherer:
    def __init__(self, path: Path, catalogue: Catalogue, libraries: Path, diagnostics: Diagnostics) -> None:
        self._path = path
        self._catalogue = catalogue
        self._libraries = {
            ".".join(file.relative_to(libraries).with_suffix("").parts): file
            for file in libraries.rglob("*.cal")
        }
        self._diagnostics = diagnostics
        self._unroller = Unroller(diagnostics)
        self._files: dict[Path, _File] = {}
        self._user_texts: list[str] = []
        self._blocks: list[Block] = []
        self._agents: list[tuple[syntax.Agent, Origin]] = []
        self._top = _Level()
        self._bytes = 0
        self._lines = 0
        self._uses = 0
        self._terms_in_blocks = 0
        self._terms_at_top = 0

    def run(self) -> Gathered:
        start = Position(str(self._path), 1, 1)
        try:
            spec = self._read(self._path, shipped=False, used_at=start)
        except OSError as error:
            raise BadInput(f"cannot read {self._path}: {error.strerror}") from error
        origin = Origin(Rank.SPEC, self._path.parent, kind=spec.kind, used_at=start)
        self._walk(spec.statements, origin, self._top)
        digest = hashlib.sha256("\0".join(self._user_texts).encode()).hexdigest()
        return Gathered(tuple(self._top.lines), tuple(self._blocks), digest, tuple(self._agents))

    def _walk(self, statements: tuple[syntax.Statement, ...], origin: Origin, level: _Level) -> None:
        for statement in statements:
            if isinstance(statement, syntax.Use):
                self._uses += 1
                if self._uses > limits.USES:
                    raise limits.PastLimit(statement.at, f"a spec may follow {limits.USES:,} 'use' lines")
                self._use(statement, origin, level)
            elif isinstance(statement, syntax.Target):
                self._target(statement, origin)
            elif isinstance(statement, syntax.Agent):
                self._agents.append((statement, origin))
            elif not isinstance(statement, syntax.Library | syntax.Loop):
                line = Line.of(statement, origin, self._lines, self._catalogue)
                level.lines.append(line)
                self._lines += 1
                # Otherwise a library that grows would refuse specs that used to fit.
                terms = 0 if origin.shipped else line.terms
                if origin.in_block:
                    self._terms_in_blocks += terms
                else:
                    self._terms_at_top += terms
            if self._terms_in_blocks + self._terms_at_top * len(self._blocks) > limits.TERMS:
                message = f"a spec may hold {limits.TERMS:,} terms, counting each once for every target"
                raise limits.PastLimit(statement.at, message)

    def _target(self, statement: syntax.Target, origin: Origin) -> None:
        if origin.in_block:
            self._diagnostics.error(statement.at, "a target cannot be inside another target's block")
            self._diagnostics.doubt([statement.name.text])
            return
        if len(self._blocks) == limits.TARGETS:
            raise limits.PastLimit(statement.at, f"a spec may have {limits.TARGETS} targets")
        for inner in statement.body:
            if isinstance(inner, syntax.Library):
                self._diagnostics.error(inner.at, "'library' is said of a whole file, not in a block")
        level = _Level()
        self._walk(statement.body, Origin(Rank.BLOCK, origin.folder, in_block=True), level)
        self._blocks.append(Block(statement, origin.folder, tuple(level.lines)))

    def _use(self, use: syntax.Use, origin: Origin, level: _Level) -> None:
        path = self._locate(use.what, origin.folder)
        if path is None:
            self._diagnostics.incomplete = True
            return
        shipped = origin.shipped or isinstance(use.what, syntax.Word)
        identity = path.resolve()
        try:
            used = self._files.get(identity) or self._read(path, shipped, use.at)
        except OSError as error:
            self._diagnostics.error(use.what.at, f"cannot read {path}: {error.strerror}")
            self._diagnostics.incomplete = True
            return
        kind = used.kind or origin.kind
        if (identity, kind) in level.used or identity == self._path.resolve():
            return
        level.used.add((identity, kind))
        rank = Rank.SHIPPED if shipped else Rank.FILE_USED_IN_BLOCK if origin.in_block else Rank.USED_FILE
        used_at = origin.used_at if origin.kind and origin.kind == kind else use.at
        inner = replace(origin, rank=rank, folder=path.parent, kind=kind, used_at=used_at)
        self._walk(used.statements, inner, level)

    def _locate(self, what: syntax.Word | Text, folder: Path) -> Path | None:
        if isinstance(what, Text):
            path = find_file(what.text, folder)
            if path is None:
                message = f"there is no file {folder / what.text}"
                self._diagnostics.error(what.at, message, what.text, neighbours(what.text, folder))
            return path
        if what.text not in self._libraries:
            advice = "; a file's name goes in quotes" if what.text.endswith(".cal") else ""
            self._diagnostics.error(what.at, f"unknown library '{what}'{advice}", what.text, self._libraries)
        return self._libraries.get(what.text)

    def _read(self, path: Path, shipped: bool, used_at: Position) -> _File:
        if len(self._files) == limits.FILES:
            raise limits.PastLimit(used_at, f"a spec may be made of {limits.FILES} files")
        with path.open("rb") as stream:
            data = stream.read(limits.TEXT_BYTES + 1)
        self._bytes += len(data)
        if self._bytes > limits.TEXT_BYTES:
            self._diagnostics.add_source(Source(str(path), data[:200]))
            message = f"a spec and the files that it uses may hold {limits.TEXT_BYTES >> 20} MiB in all"
            raise limits.PastLimit(used_at, message)
        source = Source(str(path), data)
        if not shipped:
            self._user_texts.append(source.text)
        statements = self._unroller.unroll(parse(source, self._diagnostics, shipped))
        read = self._files[path.resolve()] = _File(statements, self._kind(statements))
        return read

    def _kind(self, statements: tuple[syntax.Statement, ...]) -> str:
        kind = ""
        for word in (statement.kind for statement in statements if isinstance(statement, syntax.Library)):
            if word.text not in KINDS:
                self._diagnostics.error(word.at, f"a library is for {either(KINDS)}, not '{word}'")
            elif kind and kind != word.text:
                self._diagnostics.error(word.at, f"this file is already a {kind} library")
            else:
                kind = word.text
        return kind
