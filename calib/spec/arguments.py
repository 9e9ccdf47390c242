"""Checks the arguments of a call: their keys, and the values that are not formulas."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from calib.core.checked_spec import Scalar
from calib.core.names import did_you_mean
from calib.core.position import Position
from calib.core.signature import Option
from calib.core.units import convert, convertible, unit_names
from calib.spec.diagnostics import Diagnostics
from calib.spec.syntax import Call, Compound, Quantity, Text, Value, Word, items_of, start_of, word_of

_LARGEST_NUMBER = 2.0**64
# These are no units in a formula, where `min` is a function.
_LONG_TIMES_S = {"min": 60, "h": 3600}
_SIZES_MB = {"MB": 1, "MiB": 1, "GB": 1024, "GiB": 1024}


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


def settings(
    call: Call, options: Mapping[str, Option], folder: Path, diagnostics: Diagnostics
) -> dict[str, Any]:
    """The arguments of a target, a place or the agent that are valid. The others are reported."""
    given, valid = named(call, options, diagnostics), {}
    for key, value in given.items():
        option = options[key]
        items = items_of(value, "[") if option.many else (value,)
        read = tuple(_setting(key, option, item, folder, diagnostics) for item in items)
        if None not in read:
            valid[key] = read if option.many else read[0]
        if option.needs and option.needs not in given:
            diagnostics.error(start_of(value), f"{key} needs a {option.needs}")
    # A misspelt argument has had its error, and may be the one that is missing.
    for key, option in options.items() if len(given) == len(call.arguments) else ():
        if option.required and key not in given:
            diagnostics.error(call.name.at, f"{call.name} needs its {key}, which is {option.wanted}")
    return valid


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
    if word := word_of(value):
        return {"true": True, "false": False}.get(word.lower(), word)
    sign = 1
    if isinstance(value, Compound) and value.operator == "unary -":
        sign, value = -1, value.operands[0]
    number = _number(value.number) if isinstance(value, Quantity) and not value.unit else None
    return None if number is None else sign * number


def existing_file(
    written: str, at: Position, folders: Sequence[Path], diagnostics: Diagnostics, inside: str = ""
) -> Path | None:
    """The file `written`, in the first of `folders` that has it. A folder stands for the file `inside`."""
    for folder in folders:
        with suppress(OSError, RuntimeError):  # a name too long, a closed folder, or ~ of nobody
            path = folder / Path(written).expanduser()
            if (path := path / inside if path.is_dir() else path).is_file():
                return path
    what = f"{Path(inside).stem} at" if inside else "file"
    diagnostics.error(at, f"there is no {what} {folders[0] / written}", written, _near(written, folders[0]))
    return None


def _near(written: str, folder: Path) -> Iterator[str]:
    """The files beside a missing one that are near its name, spelt as the spec would spell them."""
    wanted = Path(written)
    with suppress(OSError):
        for path in (folder / wanted.parent).iterdir():
            # Judged without the folder and the suffix, which would make any two names look alike.
            if path.name.isprintable() and did_you_mean(wanted.stem.lower(), [path.stem.lower()]):
                yield str(wanted.parent / path.name)


def _setting(key: str, option: Option, value: Value, folder: Path, diagnostics: Diagnostics) -> Scalar | None:
    if option.kind == "word":
        return choice(value, key, option.choices, diagnostics)
    setting = _of_kind(option, value)
    if setting is None:
        diagnostics.error(start_of(value), f"{key} is {option.wanted}" + ", or a list of them" * option.many)
    elif option.kind == "file":
        path = existing_file(str(setting), value.at, [folder, Path()], diagnostics)
        return str(path.absolute()) if path else None
    return setting


def _of_kind(option: Option, value: Value) -> Scalar | None:
    """None for a value that is not what the option wants."""
    held = scalar(value)
    if option.kind == "flag":
        return held if isinstance(held, bool) else None
    if option.kind in ("text", "file"):
        return (
            str(held) if type(held) in (str, int) and re.fullmatch(option.pattern, str(held), re.A) else None
        )
    if option.kind in ("time", "size"):
        held = _seconds(value) if option.kind == "time" else _megabytes(value)
    if not isinstance(held, int | float) or isinstance(held, bool) or not option.above < held <= option.most:
        return None
    if option.whole and isinstance(held, float):
        return math.ceil(held) if option.kind == "time" else None
    return held


def _seconds(value: Value) -> float | None:
    if not isinstance(value, Quantity) or (number := _number(value.number)) is None:
        return None
    if value.unit in unit_names() and convertible(value.unit, "s"):
        return convert(number, value.unit, "s")
    return number * _LONG_TIMES_S.get(value.unit, 0)


def _megabytes(value: Value) -> int | None:
    if isinstance(value, Quantity) and value.unit in _SIZES_MB and value.number.isdecimal():
        return int(value.number) * _SIZES_MB[value.unit]
    return None


def _number(text: str) -> int | float | None:
    try:
        number = int(text) if text.replace("_", "").isdigit() else float(text)
    except ValueError:
        return None
    return number if abs(number) < _LARGEST_NUMBER else None
