"""Turns frozen records into JSON values and back, by their type annotations."""

import dataclasses
import sys
from collections.abc import Mapping
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

Record = TypeVar("Record")
# For a field that must stay as it was written. One that is annotated `float` reads 4 as 4.0.
Number = int | float
LEFT_OUT_IF_NONE = {"left_out_if_none": True}
DEEPEST = 40


class Malformed(ValueError):
    """A JSON value does not have the shape of the record asked for."""


class _Numbered(msgspec.Struct):
    format: int


def to_json(value: Any) -> Any:
    """Fields that hold an empty default are left out, which msgspec does not do for dataclasses."""
    if dataclasses.is_dataclass(value):
        pairs = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {field.name: to_json(held) for field, held in pairs if not _is_empty_default(field, held)}
    if isinstance(value, Mapping):
        return {key: to_json(held) for key, held in value.items()}
    return [*map(to_json, value)] if isinstance(value, tuple | list) else value


def from_json(kind: type[Record], value: Any) -> Record:
    """Keys that the record lacks are ignored, so that a file may carry more than this version reads."""
    _require_writable(value, "$", DEEPEST)
    return _converted(kind, value, "")


def parse_raw(line: str, kind: type[Record], number: int, what: str) -> Record:
    """One line of a harness's output, in the format `number`. Raises Malformed if it is not `what`."""
    try:
        if (found := msgspec.json.decode(line, type=_Numbered).format) != number:
            raise Malformed(f"raw format {found} is not {number}")
        return msgspec.json.decode(line, type=kind)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"not {what}: {error}") from error


def _is_empty_default(field: "dataclasses.Field[Any]", held: Any) -> bool:
    return held == field.default and (field.default in ("", (), False) or field.metadata == LEFT_OUT_IF_NONE)


def _converted(kind: type[Record], value: Any, where: str) -> Record:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        # msgspec's paths leave out the keys of mappings, so each entry is tried alone to name it.
        for name, hint in get_type_hints(kind).items() if dataclasses.is_dataclass(kind) else ():
            if get_origin(hint) is Mapping and isinstance(value, dict) and isinstance(value.get(name), dict):
                for key, entry in value[name].items():
                    _converted(get_args(hint)[1], entry, f"{where}{name}.{key}: ")
        raise Malformed(f"{where}{error}") from error


def _require_writable(value: Any, where: str, depth: int) -> None:
    """Python's parsers let through NaN, infinities and nesting that could not be written again."""
    if isinstance(value, dict | list):
        if not depth:
            raise Malformed(f"{where} is nested too deeply")
        for key, held in value.items() if isinstance(value, dict) else ((None, each) for each in value):
            _require_writable(held, f"{where}.{key}" if key else where, depth - 1)
    elif isinstance(value, Number) and not abs(value) <= sys.float_info.max:
        raise Malformed(f"{where} cannot hold {repr(value)[:60]}")
