"""A C file as it is written, before the preprocessor: its pieces, and the conditions that each is under."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

COMMENT = r"/\*.*?\*/|//(?:\\\r?\n|[^\n])*"
STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
PIECE = re.compile(
    rf"{COMMENT}|#(?:{COMMENT}|{STRING}|\\\r?\n|[^\n])*|{STRING}|\w+|[!-~]", re.DOTALL | re.ASCII
)
INCLUDE = re.compile(r"#\s*include\s*(\w*)")


@dataclass(eq=False)
class Group:
    """From an #if, which is the piece numbered `start`, to its #endif.

    `tested` are the names in its conditions, and `compared` those among them whose values count.
    """

    start: int
    tested: list[str] = field(default_factory=list)
    compared: list[str] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Piece:
    """A word, a sign, a string, a comment or a whole directive, at the offset `start`."""

    file: "Written"
    number: int
    text: str
    start: int
    line: int
    groups: tuple[Group, ...]

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def words(self) -> list[str]:
        """Those that may be uses of macros."""
        if included := INCLUDE.match(self.text):
            return [included[1]]
        return re.findall(r"\w+", self.text)[2:] if re.match(r"#\s*define", self.text) else [self.text]


class Written:
    """`defaults` are the macros that it defines unless flags do. A header has the line `included_by`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pieces: list[Piece] = []
        self.definitions: dict[str, list[Piece]] = {}
        self.defaults: set[str] = set()
        self.included_by: Piece | None = None
        starts = [0, *(each.end() for each in re.finditer("\n", text))]
        groups: tuple[Group, ...] = ()
        for at, found in enumerate(PIECE.finditer(text)):
            plain = re.sub(COMMENT, "", found[0], flags=re.DOTALL) if found[0][0] == "#" else ""
            directive, *names = re.findall(r"\b[A-Za-z]\w*", plain) or [""]
            if directive.startswith("if"):
                groups = (*groups, Group(at))
            piece = Piece(self, at, found[0], found.start(), bisect_right(starts, found.start()), groups)
            self.pieces.append(piece)
            if groups and directive.startswith(("if", "elif")):
                groups[-1].tested += [each for each in names if each != "defined"]
                if "def" not in directive:
                    groups[-1].compared += re.findall(r"\w+", re.sub(r"\bdefined[\s(]+\w+", "", plain))[1:]
            elif defined := re.match(r"#\s*define\s+(\w+)", plain):
                self.definitions.setdefault(defined[1], []).append(piece)
                if any(defined[1] in each.tested for each in groups):
                    self.defaults.add(defined[1])
                if groups and groups[-1].tested == [defined[1]]:  # a default, or a header's guard
                    groups[-1].tested = []
            groups = groups[:-1] if directive == "endif" else groups

    def on_lines(self, first: int, last: int) -> list[Piece]:
        low, high = (bisect_left(self.pieces, line, key=lambda each: each.line) for line in (first, last + 1))
        return self.pieces[low:high]
