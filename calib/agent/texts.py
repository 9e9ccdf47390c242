"""Fills the agent's own templates."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calib.backends.cpu.render import environment

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **holes: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(**holes)


@cache
def _environment() -> "Environment":
    from jinja2 import FileSystemLoader

    return environment().overlay(loader=FileSystemLoader(Path(__file__).with_name("templates")))
