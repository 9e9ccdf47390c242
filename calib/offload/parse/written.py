"""A C file as it is written, before the preprocessor: its pieces, and the conditions that each is under."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

COMMENT = r"/\*.*?\*/|//(?:\\\r?\n|[^\n])*"
STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
PIECE = re.compile(
    rf"{COMMENT}|#(?:{COMMENT}|{STRING}|\\\r?\n|[^\n])*|{STRING}|\w+|[!-~]", re.DOTALL | re.ASCII
)


@dataclass(eq=False)
class Group:
    """From an #if, which is the piece at `start`, to its #endif.

    `asked` are the names that it tests, and `compared` those whose values count.
    """

    start: int
    asked: list[str] = field(default_factory=list)
    compared: list[str] = field(default_factory=list)


class Written:
    """For each piece, `lines` has its line, and `groups` those that it is in. Flags may set `defaults`."""

    def __init__(self, text: str) -> None:
        self.pieces = list(PIECE.finditer(text))
        starts = [0, *(each.end() for each in re.finditer("\n", text))]
        self.lines = [bisect_right(starts, each.start()) for each in self.pieces]
        self.groups: list[tuple[Group, ...]] = []
        self.definitions: dict[str, list[int]] = {}
        self.defaults: set[str] = set()
        groups: tuple[Group, ...] = ()
        for at, piece in enumerate(self.pieces):
            plain = re.sub(COMMENT, "", piece[0], flags=re.DOTALL) if piece[0][0] == "#" else ""
            directive, *names = re.findall(r"\b[A-Za-z]\w*", plain) or [""]
            if directive.startswith("if"):
                groups = (*groups, Group(at))
            if groups and directive.startswith(("if", "elif")):
                groups[-1].asked += [each for each in names if each != "defined"]
                if "def" not in directive:
                    groups[-1].compared += re.findall(r"\w+", re.sub(r"\bdefined[\s(]+\w+", "", plain))[1:]
            elif defined := re.match(r"#\s*define\s+(\w+)", plain):
                self.definitions.setdefault(defined[1], []).append(at)
                if any(defined[1] in each.asked for each in groups):
                    self.defaults.add(defined[1])
                if groups and groups[-1].asked == [defined[1]]:  # a default, or a header's guard
                    groups[-1].asked = []
            self.groups.append(groups)
            groups = groups[:-1] if directive == "endif" else groups

    def on_lines(self, first: int, last: int) -> range:
        return range(bisect_left(self.lines, first), bisect_right(self.lines, last))
