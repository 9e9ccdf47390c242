"""Where a function stands in its file's own text, and which macros it was tested with."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from calib.offload.unit import Declaration, Unhandled, Unit
from calib.offload.written import Written
from calib.toolchain.plain_c import LINE_MARK

BYTE_ORDER_MARK = "\xef\xbb\xbf"
DEFINITION = re.compile(r"#(define|undef) (\w+)(.*)")
NUMBER = re.compile(r"\s\(?(0[xX][\da-fA-F]+|\d+)[uUlL]*\)?\s*")


@dataclass(frozen=True)
class Place:
    """Offsets of the comment before it, and of its braces. `pins` are conditions for the preprocessor."""

    start: int
    opening: int
    closing: int
    pins: Sequence[str]


class Places:
    def __init__(self, text: str, unit: Unit, preprocessed: str) -> None:
        self._text, self._unit, self._preprocessed = text, unit, preprocessed
        self._own = Written(text)
        self._pieces, self._lines = self._own.pieces, self._own.lines

    def header_of(self, function: str) -> Path | None:
        """The project's header that defines it, if one does."""
        return self._header(function, self._unit.functions[function])

    def of(self, function: str, helpers: Sequence[str]) -> Place:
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
        return Place(start, *ends, self._pins(helpers, first_line, opening))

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

    @cached_property
    def _headers(self) -> dict[Path, Written]:
        """Not those of the system, whose marks end in a 3."""
        found = {}
        for name in dict.fromkeys(re.findall(r'(?m)^# \d+ "(/.*)" 1$', self._preprocessed)):
            with suppress(OSError, ValueError):
                path = Path(os.fsdecode(name.encode("latin-1").decode("unicode_escape").encode("latin-1")))
                found[path.resolve()] = Written(path.read_bytes().decode("latin-1"))
        return found

    def _header(self, name: str, declaration: Declaration) -> Path | None:
        token = declaration.tokens[declaration.texts.index(name)]
        for path, file in self._headers.items() if not token.is_own else ():
            if any(file.pieces[at][0] == name for at in file.on_lines(token.line, token.line)):
                return path
        return None

    def _sources(self, functions: Sequence[str]) -> Iterator[tuple[Written, range]]:
        """The pieces of the functions, and of the tables and types that those name."""
        unit = self._unit
        found = {unit.functions[name]: name for name in functions}
        for word in dict.fromkeys(word for each in found for word in each.texts if word.isidentifier()):
            if word not in unit.functions and not unit.mentions(word)[0].body and unit.declared(word):
                found.setdefault(unit.mentions(word)[0], word)
        for each, name in found.items():
            header = self._header(name, each)
            if header or each.tokens[0].is_own:
                file = self._headers[header] if header else self._own
                yield file, file.on_lines(each.tokens[0].line, each.tokens[-1].line)

    def _pins(self, functions: Sequence[str], line: int, opening: int) -> list[str]:
        """With another number of rounds or another polynomial, the same lines are another function."""
        macros = self._macros_before(line)
        used = [(file, at) for file, pieces in self._sources(functions) for at in pieces]
        named = [each for each in dict.fromkeys(file.pieces[at][0] for file, at in used) if each in macros]
        asked: dict[str, None] = {}

        def ask(places: Sequence[tuple[Written, int]]) -> None:
            for group in dict.fromkeys(group for file, at in places for group in file.groups[at]):
                if group not in self._own.groups[opening]:
                    asked.update(dict.fromkeys(group.asked))
            named.extend(each for each in asked if each in macros and each not in named)

        ask(used)
        for name in named:
            words = dict.fromkeys(re.findall(r"\w+", macros[name]))
            named += [each for each in words if each in macros and each not in named]
            files = (self._own, *self._headers.values())
            ask([(file, at) for file in files for at in file.definitions.get(name, ())])
        valued = {name: macros[name].strip() for name in named if NUMBER.fullmatch(macros[name])}
        return [
            *(f"{name} == {value}" for name, value in valued.items()),
            *(f"{'!' * (name not in macros)}defined({name})" for name in asked if name not in valued),
        ]

    def _macros_before(self, last: int) -> dict[str, str]:
        """Those of the system have no text here, since they do not change with a project's settings."""
        macros, line, nesting, is_system = {}, 0, 0, True
        for text in self._preprocessed.split("\n"):
            if mark := LINE_MARK.match(text):
                line, nesting = int(mark[1]), nesting + {" 1": 1, " 2": -1, None: 0}[mark[2]]
                is_system = text.endswith((" 3", " 4", '"<built-in>"'))
                continue
            if not nesting and line >= last and text.strip() and not text.startswith("#"):
                break
            if (found := DEFINITION.match(text)) and found[1] == "define":
                macros[found[2]] = "" if is_system else found[3]
            elif found:
                macros.pop(found[2], None)
            line += 1
        return macros
