"""What the text of every emitted file shares: its templates' dialect, its header, and safe comments."""

import textwrap
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import jinja2

from calib.core.templates import templates_in
from calib.core.version import VERSION


@cache
def template(folder: Path, name: str) -> jinja2.Template:
    return templates_in(folder).get_template(name)


def header(target: str, arch: str, device: str, paragraphs: Iterable[str]) -> list[str]:
    """Lines for a comment that names the target."""
    identity = f"{arch:.200}, {device:.200}" if device else f"{arch:.200}"
    texts = (f"Target: {target:.200} ({identity}), by calib {VERSION}", *paragraphs)
    return [line for text in texts for line in textwrap.wrap(inert(text), 108, subsequent_indent="  ")]


def inert(text: str) -> str:
    """Printable ASCII on one line: nothing in it can end a comment, whatever the simulator's locale."""
    return text.encode("unicode_escape").decode("ascii")
