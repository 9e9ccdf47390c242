"""The types and options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., None])
PATH = click.Path(path_type=Path)


class NumberRange(click.FloatRange):
    """click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("it is not a number", param, ctx)
        return number


def json_option(text: str) -> Callable[[Command], Command]:
    return click.option("--json", "as_json", is_flag=True, help=text)


def folder_option(text: str, **settings: Any) -> Callable[[Command], Command]:
    """--out, which is `outputs` unless it is `required` or has another `default`."""
    settings = {"type": PATH, **({} if settings.get("required") else {"default": "outputs"}), **settings}
    return click.option("--out", metavar="DIR", show_default=True, help=text, **settings)


def targets_option(verb: str) -> Callable[[Command], Command]:
    text = f"{verb} this target only. May be repeated."
    return click.option("--target", "targets", multiple=True, metavar="NAME", help=text)


def globs_option(*names: str, text: str) -> Callable[[Command], Command]:
    return click.option(*names, multiple=True, metavar="GLOB", help=f"{text} May be repeated.")


spec_argument = click.argument("spec_file", metavar="SPEC", type=PATH)
out_option = folder_option("Each target gets a folder here.")
