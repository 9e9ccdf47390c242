"""Converts and combines units. A hertz is a cycle per second, so cycles divided by a clock are a time."""

import json
import math
import re
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

TABLE_FILE = Path(__file__).with_name("unit_table.json")
BASE_UNITS = ("B", "op", "MAC", "cycle", "s")

_BINARY = {"KB": "KiB", "kB": "KiB", "MB": "MiB", "GB": "GiB", "TB": "TiB"}
_CUSTOMARY = ("", "cycles", "ns", "MHz", "GB/s", "GFLOP/s")
_FACTOR = re.compile(r"([*/])(\w+|%)(?:\^([1-9]))?")
_HIGHEST_POWER = 9
_MOST_FACTORS = 8


class UnitError(ValueError):
    """A unit is unknown, or two units measure different things."""


class _Unit(NamedTuple):
    scale: Fraction
    powers: tuple[int, ...]

    def times(self, other: "_Unit", power: int) -> "_Unit":
        powers = tuple(mine + power * theirs for mine, theirs in zip(self.powers, other.powers, strict=True))
        return _Unit(self.scale * other.scale**power, powers)


_PLAIN = _Unit(Fraction(1), (0,) * len(BASE_UNITS))


def convert(value: float, unit: str, to: str) -> float:
    """`value` in another unit. The empty unit is a plain number."""
    return value if unit == to else rescale(value, ratio(unit, to))


def rescale(value: float, factor: Fraction) -> float:
    """The product, rounded once and from the decimal that `value` prints as: 4.1 GHz is 4100 MHz."""
    if factor == 1 or not math.isfinite(value):
        return float(value)
    try:
        return float(Fraction(str(value)) * factor)
    except OverflowError:
        return math.copysign(math.inf, value)


@cache
def ratio(unit: str, to: str) -> Fraction:
    """How many of `to` make one `unit`."""
    if not convertible(unit, to):
        raise UnitError(f"{describe(unit)} cannot be converted to {describe(to)}")
    return _parse(unit).scale / _parse(to).scale


def convertible(unit: str, to: str) -> bool:
    return _parse(unit).powers == _parse(to).powers


@cache
def product(left: str, right: str, power: int) -> tuple[str, Fraction]:
    """The unit of `left * right ** power`, and the factor that brings the numbers' product into it."""
    exact = _parse(left).times(_parse(right), power)
    if convertible(right, "") and not convertible(left, ""):
        name = left
    elif convertible(left, "") and not convertible(right, "") and power == 1:
        name = right
    else:
        name = _name(exact.powers)
    return name, exact.scale / _parse(name).scale


def canonical(unit: str) -> str:
    """`unit` as results carry it, where `count`, `ways` and `entries` are plain numbers."""
    return "" if _parse(unit) == _PLAIN else unit


def describe(unit: str) -> str:
    return unit or "a plain number"


def unit_names() -> tuple[str, ...]:
    return tuple(_table())


@cache
def _table() -> dict[str, _Unit]:
    rows = json.loads(TABLE_FILE.read_text(encoding="utf-8"))
    return {
        name: _Unit(Fraction(scale), tuple(powers.get(base, 0) for base in BASE_UNITS))
        for name, (scale, powers) in rows.items()
    }


@cache
def _parse(unit: str) -> _Unit:
    text = "*" + re.sub(r" ?([*/]) ?", r"\1", unit) if unit else ""
    factors = _FACTOR.findall(text)
    if _FACTOR.sub("", text) or len(factors) > _MOST_FACTORS:
        raise UnitError(f"unknown unit '{unit}'")
    aliases = {"%": "percent", "1": "count", **({} if "/" in text else _BINARY)}
    result = _PLAIN
    for sign, name, power in factors:
        factor = _table().get(aliases.get(name, name))
        if factor is None:
            raise UnitError(f"unknown unit '{unit}'")
        result = result.times(factor, int(power or 1) * (1 if sign == "*" else -1))
    return result


def _name(powers: tuple[int, ...]) -> str:
    for name in _CUSTOMARY:
        if _parse(name).powers == powers:
            return name
    if max(map(abs, powers)) > _HIGHEST_POWER:
        raise UnitError(f"a unit cannot be raised to a power over {_HIGHEST_POWER}")
    above: list[str] = []
    below: list[str] = []
    for base, power in zip(BASE_UNITS, powers, strict=True):
        if power:
            (above if power > 0 else below).append(base if abs(power) == 1 else f"{base}^{abs(power)}")
    return "/".join(["*".join(above) or "1", *below])
