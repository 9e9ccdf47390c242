"""Where a function stands in its file's own text, and which macros it was tested with."""

import os
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

from pycparser import c_ast

from calib.core.errors import BadInput
from calib.offload.parse.unit import Declaration, Unhandled, Unit
from calib.offload.parse.written import STRING, Group, Written
from calib.toolchain.plain_c import LINE_MARK
from calib.toolchain.source_file import read_source_file

BYTE_ORDER_MARK = "\xef\xbb\xbf"
DEFINITION = re.compile(r"#(define|undef) (\w+)(.*)")
NUMBER = re.compile(r"\s\(?(0[xX][\da-fA-F]+|\d+)[uUlL]*\)?\s*")
PARAMETERS = re.compile(r"(\(.*?\))?(.*)")
INCLUDE = re.compile(r"#\s*include\s*(\w*)")
Piece = tuple[Written, int]
Macros = Mapping[str, str | None]


@dataclass(frozen=True)
class Place:
    """Offsets of the comment before it, and of its braces. `pins` are conditions for the preprocessor.

    It cannot compare a macro that is no number, so each of the `spellings` is a use of one, and its text.
    """

    start: int
    opening: int
    closing: int
    pins: Sequence[str]
    spellings: Sequence[tuple[str, str]]


class Places:
    def __init__(self, text: str, unit: Unit, preprocessed: str) -> None:
        self._text, self._unit, self._preprocessed = text, unit, preprocessed
        self._own = Written(text)
        self._pieces, self._lines = self._own.pieces, self._own.lines
        self._included = self._read_headers()
        self._headers = {path: file for path, (file, _) in self._included.items()}
        self._files = [self._own, *self._headers.values()]

    def header_of(self, function: str) -> Path | None:
        """The project's header that defines it, if one does."""
        return self._header(function, self._unit.functions[function])

    def of(self, function: str, helpers: Sequence[str], statics: Collection[str] = ()) -> Place:
        """Code that names one of the `statics` counts as the function's own, even if it is left out here."""
        opening, closing = self._braces(function)
        first_line = self._unit.functions[function].tokens[0].line
        if self._own.groups[opening] != self._own.groups[closing]:
            raise Unhandled("its braces are under different conditions of the preprocessor")
        at = opening
        while at:
            if self._lines[at - 1] >= first_line or self._belongs(at - 1):
                at -= 1
            elif self._ends_specifiers(at - 1):
                at = self._own.groups[at - 1][-1].start
            else:
                break
        words = [each[0] for each in self._pieces[at:opening]]
        if words.count("(") != words.count(")"):
            raise Unhandled("a macro defines it, so it has no lines of its own to patch")
        start = self._text.rfind("\n", 0, self._pieces[at].start()) + 1
        start = start or len(BYTE_ORDER_MARK) * self._text.startswith(BYTE_ORDER_MARK)
        if at and self._pieces[at - 1].end() > start:
            start = self._pieces[at].start()
        ends = self._pieces[opening].start(), self._pieces[closing].start()
        macros, used = self._macros_before(first_line), self._sources(helpers)
        named, asked = self._settings([*used, *self._naming(statics)], macros, self._own.groups[opening])
        for name in self._undefined_before(opening).intersection(named):
            if any(name in each.defaults for each in self._files):
                raise Unhandled(f"a build may set {name}, which #undef hides from the patch")
        valued = {name: text.strip() for name in named if NUMBER.fullmatch(text := macros.get(name) or "")}
        # With another number of rounds or another polynomial, the same lines are another function.
        pins = [f"{name} == {value}" for name, value in valued.items()]
        asked += [name for name in named if name not in macros and name not in asked]
        asked += ["__CHAR_UNSIGNED__"] * any(map(_has_plain_char, self._declarations(helpers)))
        pins += [f"{'!' * (name not in macros)}defined({name})" for name in asked if name not in valued]
        spelt = (e for e in named if e not in valued and self._may_differ(e, macros))
        return Place(start, *ends, pins, [pair for e in spelt for pair in _spelling(e, macros[e] or "")])

    def has_settings(self, table: str) -> bool:
        """Whether another build of this file could give the table other values."""
        macros = self._macros_before(sys.maxsize)
        named, asked = self._settings(self._sources([table]), macros, ())
        return bool(asked) or any(self._is_setting(each, macros) for each in named)

    def _braces(self, function: str) -> tuple[int, int]:
        own = self._unit.functions[function]
        lines = own.tokens[0].line, own.tokens[own.body].line, own.tokens[-1].line
        for other in self._unit.declarations:
            is_near = other is not own and other.tokens[0].is_own and other.texts != [";"]
            if is_near and (other.tokens[-1].line == lines[0] or other.tokens[0].line == lines[2]):
                raise Unhandled("it shares a line with another declaration")
        on_line = [
            [at for at in self._own.on_lines(line, line) if self._pieces[at][0] == brace]
            for line, brace in zip(lines[1:], "{}", strict=True)
        ]
        if not all(on_line):
            raise Unhandled("a macro defines it, or #line hides it, so it has no lines of its own to patch")
        return on_line[0][0], on_line[1][-1]

    def _belongs(self, at: int) -> bool:
        """A macro that stands for nothing here may be a storage class elsewhere. A comment stays attached."""
        piece, gap = self._pieces[at], self._text[self._pieces[at].end() : self._pieces[at + 1].start()]
        if piece[0].startswith(("/*", "//")):
            is_trailing = at and self._text.count("\n", self._pieces[at - 1].end(), piece.start()) == 0
            return gap.count("\n") <= 1 and not is_trailing
        return piece[0] not in (";", "}") and not piece[0].startswith("#")

    def _ends_specifiers(self, at: int) -> bool:
        """It is an #endif, and what that closes is a part of the next declaration under other settings."""
        if not (re.match(r"#\s*endif", self._pieces[at][0]) and self._own.groups[at]):
            return False
        inside = [each[0] for each in self._pieces[self._own.groups[at][-1].start : at]]
        code = {each for each in inside if not re.match(r"/[*/]|#\s*(if|el|endif)", each)}
        return bool(code) and not any(each[0] in ";{}#" for each in code)

    def _read_headers(self) -> dict[Path, tuple[Written, Piece | None]]:
        """Each header with the line that brings it in. Not the system's, whose marks end in a 3."""
        found: dict[Path, tuple[Written, Piece | None]] = {}
        nest: list[tuple[Path | None, Written | None]] = [(None, self._own)]
        for line, name, flag, rest in re.findall(r'(?m)^# (\d+) "(.*)" ([12])(.*)$', self._preprocessed):
            if flag == "1":
                nest.append((None, None))
                with suppress(OSError, ValueError):
                    if name.startswith("/") and not rest:
                        text = name.encode("latin-1").decode("unicode_escape").encode("latin-1")
                        path = Path(os.fsdecode(text)).resolve()
                        nest[-1] = path, found[path][0] if path in found else _read(path)
            elif nest[1:]:
                (left, file), (_, outer) = nest.pop(), nest[-1]
                if left and file:
                    at = outer.on_lines(int(line) - 1, int(line) - 1) if outer else ()
                    found.setdefault(left, (file, (outer, at[0]) if outer and at else None))
        return found

    def _header(self, name: str, declaration: Declaration) -> Path | None:
        token = declaration.tokens[declaration.texts.index(name)]
        for path, file in self._headers.items() if not token.is_own else ():
            if any(file.pieces[at][0] == name for at in file.on_lines(token.line, token.line)):
                return path
        return None

    def _declarations(self, names: Sequence[str]) -> dict[Declaration, str]:
        """Those of the names, and of the tables and types that they lead to."""
        unit, found, names = self._unit, dict[Declaration, str](), list(names)
        for name in names:
            if name in unit.functions:
                own = [unit.functions[name]]
            else:
                own = [each for each in unit.mentions(name) if not each.body]
                if not isinstance(unit.declared(name), c_ast.Decl):
                    own = [each for each in own if f" {name} {{" in " ".join(each.texts)][:1] or own[:1]
            for each in (each for each in own if each not in found):
                found[each] = name
                words = (e for e in dict.fromkeys(each.texts) if e.isidentifier() and e not in unit.functions)
                names += [e for e in words if e not in names and (unit.declared(e) or unit.structure(e))]
        return found

    def _sources(self, names: Sequence[str]) -> list[Piece]:
        found: list[Piece] = []
        for each, name in self._declarations(names).items():
            header = self._header(name, each)
            if header or each.tokens[0].is_own:
                file = self._headers[header] if header else self._own
                found += [(file, at) for at in file.on_lines(each.tokens[0].line, each.tokens[-1].line)]
        # A table's entries may be in a file of their own.
        for file, site in reversed(self._included.values()):
            if site in found:
                found += [(file, at) for at in range(len(file.pieces))]
        return found

    def _naming(self, statics: Collection[str]) -> list[Piece]:
        """The pieces that name one, or a macro that does; and files that were left out, which might."""
        names, found = list(statics), dict[Piece, None]()
        for name in names:
            for file in self._files:
                naming = {at for at, each in enumerate(file.pieces) if each[0] == name}
                for macro, places in file.definitions.items():
                    if macro not in names and any(name in _words((file, at)) for at in places):
                        names.append(macro)
                found |= {(file, at): None for at in sorted(naming)}
        first = min((at for file, at in found if file is self._own), default=len(self._pieces))
        later = (at for at in range(first, len(self._pieces)) if INCLUDE.match(self._pieces[at][0]))
        return [*found, *((self._own, at) for at in later if '"' in self._pieces[at][0])]

    def _settings(
        self, used: Sequence[Piece], macros: Macros, around: Sequence[Group]
    ) -> tuple[list[str], list[str]]:
        """The macros that the pieces use, and those tested by each #if that is not `around` the new code."""
        sites, files = dict(self._included.values()), self._files
        names, asked = list[str](), dict[str, None]()

        def note(pieces: Sequence[Piece]) -> None:
            found = dict.fromkeys(pieces)
            for file in {file: None for file, _ in pieces}:
                while (site := sites.get(file)) and site not in found:
                    found[site], file = None, site[0]
            add([word for each in found for word in _words(each)])
            for group in dict.fromkeys(group for file, at in found for group in file.groups[at]):
                if group not in around and group.asked:
                    asked.update(dict.fromkeys(group.asked))
                    add(group.compared)

        def add(words: Sequence[str]) -> None:
            known = (e for e in dict.fromkeys(words) if e in macros or any(e in f.definitions for f in files))
            names.extend([each for each in known if each not in names])

        note(used)
        for name in names:
            add(re.findall(r"\w+", macros.get(name) or ""))
            note([(file, at) for file in files for at in file.definitions.get(name, ())])
        return names, [*asked]

    def _undefined_before(self, end: int) -> set[str]:
        pieces = chain(self._pieces[:end], *(each.pieces for each in self._headers.values()))
        return {found[1] for each in pieces if (found := re.match(r"#\s*undef\s+(\w+)", each[0]))}

    def _is_setting(self, name: str, macros: Macros) -> bool:
        """The flags gave it, or it has a default that they may replace."""
        homes = [file for file in self._files if name in file.definitions]
        return macros.get(name) is not None and (not homes or any(name in each.defaults for each in homes))

    def _may_differ(self, name: str, macros: Macros) -> bool:
        """Another build may also find another header, with other constants."""
        text = macros.get(name) or ""
        is_constant = text.startswith(" ") and bool(text.strip())
        return self._is_setting(name, macros) or (is_constant and name not in self._own.definitions)

    def _macros_before(self, last: int) -> Macros:
        """Those of the system have no text here, since they do not change with a project's settings."""
        macros, line, nesting, is_system = dict[str, str | None](), 0, 0, True
        for text in self._preprocessed.split("\n"):
            if mark := LINE_MARK.match(text):
                line, nesting = int(mark[1]), nesting + {" 1": 1, " 2": -1, None: 0}[mark[2]]
                is_system = text.endswith((" 3", " 4", '"<built-in>"'))
                continue
            if not nesting and line >= last and text.strip() and not text.startswith("#"):
                break
            if (found := DEFINITION.match(text)) and found[1] == "define":
                macros[found[2]] = None if is_system else found[3]
            elif found:
                macros.pop(found[2], None)
            line += 1
        return macros


def _read(path: Path) -> Written:
    try:
        return Written(read_source_file(path).decode("latin-1"))
    except BadInput as error:
        raise Unhandled(error.cause) from error


def _words(piece: Piece) -> list[str]:
    """Those that may be macros."""
    text = piece[0].pieces[piece[1]][0]
    if included := INCLUDE.match(text):
        return [included[1]]
    return re.findall(r"\w+", text)[2:] if re.match(r"#\s*define", text) else [text]


def _has_plain_char(declaration: Declaration) -> bool:
    pairs = pairwise(["", *declaration.texts])
    return any(word == "char" and before not in ("signed", "unsigned") for before, word in pairs)


def _spelling(name: str, definition: str) -> Iterator[tuple[str, str]]:
    """A string with a slash is a path, which computes nothing and must stay out of the patch."""
    parameters, text = PARAMETERS.findall(definition)[0]
    if "#" in re.sub(STRING, "", text):
        raise Unhandled(f"a build may replace the macro {name}, whose # the patch cannot check")
    if not any("/" in each for each in re.findall(STRING, text)):
        rest = re.sub(r"\B\.\.\.", "calib_rest", parameters).replace("...", "")
        yield name + rest, text.strip().replace("__VA_ARGS__", "calib_rest")
