"""Where a function stands in its file's own text, and which macros it was tested with."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from calib.offload.unit import Unhandled, Unit
from calib.toolchain.plain_c import LINE_MARK

BYTE_ORDER_MARK = "\xef\xbb\xbf"
COMMENT = r"/\*.*?\*/|//(?:\\\r?\n|[^\n])*"
STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
PIECE = re.compile(
    rf"{COMMENT}|#(?:{COMMENT}|{STRING}|\\\r?\n|[^\n])*|{STRING}|\w+|[!-~]", re.DOTALL | re.ASCII
)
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
        self._pieces = list(PIECE.finditer(text))
        starts = [0, *(each.end() for each in re.finditer("\n", text))]
        self._lines = [bisect_right(starts, each.start()) for each in self._pieces]

    def of(self, function: str, helpers: Sequence[str]) -> Place:
        opening, closing = self._braces(function)
        first_line = self._unit.functions[function].tokens[0].line
        at = opening
        while at and (self._lines[at - 1] >= first_line or self._belongs(at - 1)):
            at -= 1
        words = [each[0] for each in self._pieces[at:opening]]
        if words.count("(") != words.count(")"):
            raise Unhandled("a macro defines it, so it has no lines of its own to patch")
        start = self._text.rfind("\n", 0, self._pieces[at].start()) + 1
        start = start or len(BYTE_ORDER_MARK) * self._text.startswith(BYTE_ORDER_MARK)
        if at and self._pieces[at - 1].end() > start:
            start = self._pieces[at].start()
        ends = self._pieces[opening].start(), self._pieces[closing].start()
        return Place(start, *ends, self._pins(helpers, first_line))

    def _braces(self, function: str) -> tuple[int, int]:
        own = self._unit.functions[function]
        lines = own.tokens[0].line, own.tokens[own.body].line, own.tokens[-1].line
        for other in self._unit.declarations:
            is_near = other is not own and other.tokens[0].is_own and other.texts != [";"]
            if is_near and (other.tokens[-1].line == lines[0] or other.tokens[0].line == lines[2]):
                raise Unhandled("it shares a line with another declaration")
        on_line = [
            [at for at, each in enumerate(self._pieces) if self._lines[at] == line and each[0] == brace]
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

    def _pins(self, functions: Sequence[str], line: int) -> list[str]:
        """With another number of rounds or another polynomial, the same lines are another function."""
        macros, named, asked = self._macros_before(line), [], []
        for each in (self._unit.functions[name].tokens for name in functions):
            for piece, at in zip(self._pieces, self._lines, strict=True):
                if each[0].is_own and each[0].line <= at <= each[-1].line:
                    if re.match(r"#\s*(if|elif)", piece[0]):
                        asked += re.findall(r"\b[A-Za-z]\w*", re.sub(COMMENT, "", piece[0]))[1:]
                    named.append(piece[0])
        named = list(dict.fromkeys(each for each in (*named, *asked) if each in macros))
        for name in named:
            named += [
                each
                for each in dict.fromkeys(re.findall(r"\w+", macros[name]))
                if each in macros and each not in named
            ]
        valued = {name: macros[name].strip() for name in named if NUMBER.fullmatch(macros[name])}
        unvalued = (each for each in dict.fromkeys(asked) if each not in valued and each != "defined")
        return [
            *(f"{name} == {value}" for name, value in valued.items()),
            *(f"{'!' * (name not in macros)}defined({name})" for name in unvalued),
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
