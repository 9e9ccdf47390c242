"""Fills the templates that lie beside a module."""

from pathlib import Path
from typing import Any


def fill(folder: Path, template: str, **holes: Any) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(f"{template}.j2").render(**holes)
