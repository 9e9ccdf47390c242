"""Turns a file's bytes into clean text, whichever editor saved it."""

import codecs
import re
import unicodedata
from bisect import bisect_right

from calib.core.position import Position

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_ODD_SPACE = re.compile(r"[^\S \n]")
_ODD_LINE_END = re.compile("[\x85\u2028\u2029]")
# Composing takes time that grows with the square of a run of accents, so it is done a stretch at a time.
_ACCENTED = re.compile(r"[\x00-\x7f]?[^\x00-\x7f]{1,500}")
CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Source:
    """The clean text of one file, under the name that messages give it."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        # As a space, such a line end would let a comment swallow the next line.
        self.text = _normalise(_ODD_LINE_END.sub("\n", _decode(data)))
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(self.name, line, offset - self._line_starts[line - 1] + 1)

    def line(self, number: int) -> str:
        return self.text[self._line_starts[number - 1] :].partition("\n")[0]


def decode_text(data: bytes) -> str:
    return _normalise(_decode(data))


def decode_table(data: bytes) -> str:
    """With its tabs, which may be what separates the cells."""
    return "\t".join(map(_normalise, _decode(data).split("\t")))


def _decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    # Without a mark, UTF-16 shows as zeros in every other byte.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) > len(data) / 8:
        return data.decode("utf-16-be" if even > odd else "utf-16-le", errors="replace")
    return _STRAY_BYTE.sub(_as_windows_1252, data.decode("utf-8", errors="surrogateescape"))


def _as_windows_1252(stray: re.Match[str]) -> str:
    return stray[0].encode("utf-8", errors="surrogateescape").decode("cp1252", errors="replace")


def _normalise(text: str) -> str:
    text = text.removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
    return _ACCENTED.sub(lambda found: unicodedata.normalize("NFC", found[0]), text)
