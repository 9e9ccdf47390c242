"""Reads numbers that a tool printed in its user's locale. One file has one style."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from calib.core.errors import BadInput

REMEDY = "run the tool again with LC_ALL=C"
# These only ever group digits, whatever the decimal mark: spaces of three kinds, and Swiss apostrophes.
GROUPING_ONLY = " \u00a0\u202f'\u2019"
DECIMAL_MARKS = (".", ",")


@dataclass(frozen=True)
class NumberStyle:
    """The decimal marks that a file may be using: one, or both while its numbers do not tell."""

    marks: tuple[str, ...] = DECIMAL_MARKS

    @classmethod
    def of(cls, texts: Iterable[str]) -> "NumberStyle":
        """Texts that are no number in any style are passed over. Raises BadInput if the rest share none."""
        witnesses: dict[str, str] = {}
        for text in texts:
            marks = [mark for mark in DECIMAL_MARKS if _read(text, mark) is not None]
            if len(marks) == 1:
                witnesses.setdefault(marks[0], text)
        if len(witnesses) > 1:
            point, comma = (witnesses[mark] for mark in DECIMAL_MARKS)
            raise BadInput(f"the numbers '{point}' and '{comma}' were written in different locales", REMEDY)
        return cls(tuple(witnesses) or DECIMAL_MARKS)

    def read(self, text: str) -> Decimal | None:
        """None for what is no number. Raises BadInput when the value hangs on a mark that is not known."""
        readings = {value for mark in self.marks if (value := _read(text, mark)) is not None}
        if len(readings) > 1:
            low, high = sorted(readings)
            raise BadInput(f"'{text}' is {low} in one locale and {high} in another", REMEDY)
        return readings.pop() if readings else None

    def knowing_whole(self, texts: Iterable[str]) -> "NumberStyle":
        """Decides the decimal mark from `texts`, which are counts and so have no fraction."""
        for text in texts if len(self.marks) > 1 else ():
            whole = [mark for mark in self.marks if mark not in text and _read(text, mark) is not None]
            if len(whole) == 1:
                return NumberStyle(tuple(whole))
        return self


def _read(text: str, mark: str) -> Decimal | None:
    found = _pattern(mark).fullmatch(text.strip())
    if not found:
        return None
    digits = re.sub(r"\D", "", found["whole"])
    return Decimal(f"{found['sign']}{digits}.{found['fraction'] or ''}{found['exponent'] or ''}")


@cache
def _pattern(mark: str) -> re.Pattern[str]:
    between = f"[{GROUPING_ONLY}{',' if mark == '.' else '.'}]"
    grouped = (
        rf"[1-9]\d{{0,2}}(?:{between}\d{{2,3}})*{between}\d{{3}}"  # India groups by two, but for the last
    )
    return re.compile(
        rf"(?P<sign>[-+]?)(?P<whole>\d+|{grouped})(?:[{mark}](?P<fraction>\d+))?(?P<exponent>[eE][-+]?\d\d?)?"
    )
