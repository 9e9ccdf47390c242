"""Removes what a log or a page has put at the start of each line."""

import re
from textwrap import dedent

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[-+]\d\d:?\d\d)?"
_DATE = r"\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d "
_STAMP = rf"(?:{_DATE})?{_CLOCK}"
_JOURNAL = r" [\w.-]{1,64} [\w.@-]{1,64}\[\d+\]:"
# A label such as an MPI rank is not removed, since lines with different labels may be of different runs.
_MARGIN = re.compile(rf"^(?:{_STAMP}(?:{_JOURNAL})?|\[{_STAMP}\]|\[ *\d+\.\d+\]|>)(?:[ \t]|$)", re.MULTILINE)


def without_margins(text: str) -> str:
    """Timestamps, the marks of a quotation, and an indent that every line shares."""
    return dedent(_MARGIN.sub("", text))
