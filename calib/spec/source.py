"""The text of one file of a spec, and the positions in it."""

import re
from bisect import bisect_right

from calib.core.files import decode_text
from calib.core.position import Position

_ODD_LINE_END = re.compile("[\x85\u2028\u2029]")
CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Source:
    """The clean text of one file, under the name that messages give it."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.text = _ODD_LINE_END.sub("\n", decode_text(data)).replace("\t", " ")
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(self.name, line, offset - self._line_starts[line - 1] + 1)

    def line(self, number: int) -> str:
        return self.text[self._line_starts[number - 1] :].partition("\n")[0]
