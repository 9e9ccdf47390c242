"""Lays out text for a terminal, in plain ANSI: rich takes longer to load than a rebuild may take.

Colours are always written. `click.echo` removes them where the output is not a terminal.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from textwrap import wrap

WIDTH = 110
WIDEST_COLUMN = 48

_BOLD, _DIM, _RED, _GREEN, _YELLOW, _MAGENTA, _CYAN = "1", "2", "31", "32", "33", "35", "36"
_CODES = {
    "heading": _BOLD,
    "measured": _GREEN,
    "simulated": _MAGENTA,
    "reported": _CYAN,
    "derived": _CYAN,
    "assumed": _YELLOW,
    "rejected": _RED,
    "unsupported": _DIM,
    "not run": _DIM,
    "pass": _GREEN,
    "fail": _RED,
    "skipped": _YELLOW,
    "yes": _GREEN,
    "roughly": _YELLOW,
    "no": _RED,
}


def visible(text: str) -> str:
    """Text from a file must not move the cursor or start a line, so control characters are spelled out."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def wrapped(text: str, first: str = "  ", rest: str = "    ") -> list[str]:
    return wrap(
        visible(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def paint(text: str, style: str) -> str:
    """A `style` is "heading", or the name of a status or a verdict."""
    return f"\x1b[{_CODES[style]}m{visible(text)}\x1b[0m" if style in _CODES else visible(text)


def heading(text: str) -> str:
    return paint(text, "heading")


def columns(
    rows: Sequence[Sequence[str]], right: Collection[int] = (), statuses: Collection[int] = ()
) -> Iterator[str]:
    """The columns in `right` are aligned to the right, and those in `statuses` are coloured."""
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [min(WIDEST_COLUMN, max(map(len, column))) for column in zip(*cells, strict=True)]
    for row in cells:
        line = ""
        for at, (cell, width) in enumerate(zip(row, widths, strict=True)):
            text, gap = paint(cell, cell) if at in statuses else cell, " " * (width - len(cell))
            if width:
                line += "  " + (gap + text if at in right else text + gap)
        yield line.rstrip()


def paragraphs(*sections: Iterable[str]) -> str:
    """The lines of each section that has any, with an empty line between sections."""
    return "\n\n".join(filter(None, map("\n".join, sections)))
