"""Checks the arguments of a call: their keys, and the values that are not formulas."""

from collections.abc import Collection
from dataclasses import replace

from calib.core.checked_spec import Scalar
from calib.core.units import convert, convertible, unit_names
from calib.spec.diagnostics import Diagnostics
from calib.spec.syntax import Call, Word
from calib.spec.values import Compound, Quantity, Text, Value, start_of, word_of

_LARGEST_NUMBER = 2.0**64
# No unit of a formula, where `min` is a function.
_LONG_TIMES_S = {"min": 60, "h": 3600}


def keyed(call: Call, diagnostics: Diagnostics) -> list[tuple[Word | Text, Value]]:
    """The arguments that have a key of their own."""
    arguments: dict[str, tuple[Word | Text, Value]] = {}
    for key, value in call.arguments:
        if key is None:
            diagnostics.error(start_of(value), f"an argument of {call.name} is written as 'name = value'")
        elif key.text in arguments:
            diagnostics.error(key.at, f"'{key.text}' is given twice")
        else:
            arguments[key.text] = key, value
    return list(arguments.values())


def named(call: Call, keys: Collection[str], diagnostics: Diagnostics) -> dict[str, Value]:
    """The arguments whose key is one of `keys`."""
    arguments = {}
    for key, value in keyed(call, diagnostics):
        if key.text in keys:
            arguments[key.text] = value
        else:
            diagnostics.wrong_word(key.at, f"{call.name} has no argument '{key.text}'", key.text, keys)
    return arguments


def choice(value: Value, key: str, choices: Collection[str], diagnostics: Diagnostics) -> str | None:
    """A word from `choices`, or any word if there are none."""
    word = word_of(value)
    if word is None or (choices and word not in choices):
        shown = str(value) if word is None else word
        diagnostics.wrong_word(start_of(value), f"{key} cannot be '{shown}'", shown, choices)
        return None
    return word


def string(value: Value, what: str, diagnostics: Diagnostics) -> str | None:
    if not isinstance(value, Text):
        diagnostics.error(start_of(value), f"{what} is a string in double quotes")
    elif not value.text.strip():
        diagnostics.error(value.at, f"{what} is empty")
    else:
        return value.text
    return None


def scalar(value: Value) -> Scalar | None:
    """A string, a word, true, false, or a number with no unit."""
    if isinstance(value, Text):
        return value.text
    if isinstance(value, Compound) and value.operator == "unary -":
        number = _number(value.operands[0])
        return None if number is None else -number
    word = word_of(value)
    if word is None:
        return _number(value)
    return {"true": True, "false": False}.get(word.lower(), word)


def seconds(value: Value, longest_s: float) -> float | None:
    """A time with its unit, above zero."""
    number = _number(replace(value, unit="")) if isinstance(value, Quantity) else None
    if number is None or not isinstance(value, Quantity):
        return None
    if value.unit in unit_names() and convertible(value.unit, "s"):
        time_s = convert(number, value.unit, "s")
    else:
        time_s = number * _LONG_TIMES_S.get(value.unit, 0)
    return time_s if 0 < time_s <= longest_s else None


def _number(value: Value) -> int | float | None:
    if not isinstance(value, Quantity) or value.unit:
        return None
    try:
        number = int(value.number) if value.number.replace("_", "").isdigit() else float(value.number)
    except ValueError:
        return None
    return number if abs(number) < _LARGEST_NUMBER else None
