"""Units, by pint. A hertz is a cycle per second, so cycles divided by a clock are a time."""

import re
from functools import cache
from pathlib import Path
from typing import Any

_BINARY = {"KB": "KiB", "kB": "KiB", "MB": "MiB", "GB": "GiB", "TB": "TiB"}


class UnitError(ValueError):
    """A unit is unknown, or two units measure different things."""


def convert(value: float, unit: str, to: str) -> float:
    """`value` in another unit. The empty unit is a plain number."""
    if unit == to:
        return value
    source, target = _one(unit), _one(to)
    if source.dimensionality != target.dimensionality:
        raise UnitError(f"{unit or 'a plain number'} cannot be converted to {to or 'a plain number'}")
    return value * float(source.to(target.units).magnitude)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(str(Path(__file__).with_name("unit_definitions.txt")))


@cache
def _one(unit: str) -> Any:
    text = unit.replace("%", "percent")
    if "/" not in text:
        text = re.sub(r"\w+", lambda word: _BINARY.get(word[0], word[0]), text)
    try:
        return _registry().Quantity(1, text)
    except Exception as error:  # pint's parser raises whatever its tokenizer does
        raise UnitError(f"unknown unit '{unit}'") from error
