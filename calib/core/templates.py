"""The dialect of Jinja that calib's templates are written in."""

import textwrap
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment


def templates_in(folder: Path, **options: Any) -> "Environment":
    """A line that holds only a tag leaves nothing, and a hole that is not filled is an error."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined  # too slow for `calib check`

    made = Environment(
        loader=FileSystemLoader(folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    made.filters["comment"] = _comment
    return made


def _comment(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 110, initial_indent="// ", subsequent_indent="// ")


def fill(folder: Path, template: str, /, **holes: Any) -> str:
    """The text of `folder`/`template`.j2."""
    return _plain(folder).get_template(f"{template}.j2").render(**holes)


_plain = cache(templates_in)
