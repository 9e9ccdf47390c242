"""Turns frozen records into JSON values and back, by their type annotations."""

import dataclasses
import sys
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

Record = TypeVar("Record")
LEFT_OUT_IF_NONE = {"left_out_if_none": True}
DEEPEST = 32


class Malformed(ValueError):
    """A JSON value does not have the shape of the record asked for."""


def to_json(value: Any) -> Any:
    """Fields that hold an empty default are left out."""
    if dataclasses.is_dataclass(value):
        pairs = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {field.name: to_json(held) for field, held in pairs if not _is_empty_default(field, held)}
    if isinstance(value, Mapping):
        return {key: to_json(held) for key, held in value.items()}
    if isinstance(value, tuple | list):
        return [to_json(held) for held in value]
    return value


def from_json(kind: type[Record], value: Any) -> Record:
    """Keys that the record lacks are ignored, so that a file may carry more than this version reads."""
    return typing.cast(Record, _read(kind, value, "$"))


def _is_empty_default(field: "dataclasses.Field[Any]", held: Any) -> bool:
    if held is None and field.metadata == LEFT_OUT_IF_NONE:
        return True
    return field.default in ("", (), False) and held == field.default


@cache
def _fields(kind: Any) -> dict[str, tuple[Any, bool]]:
    hints, missing = typing.get_type_hints(kind), dataclasses.MISSING
    return {
        field.name: (hints[field.name], field.default is missing and field.default_factory is missing)
        for field in dataclasses.fields(kind)
    }


def _read(kind: Any, value: Any, where: str) -> Any:
    if type(value) is kind and kind is not float:
        return value
    if kind is Any:
        _require_plain(value, where, DEEPEST)
        return value
    if kind is float and type(value) in (int, float) and abs(value) <= sys.float_info.max:
        return value
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return _read_union(inner, value, where)
    if origin is Literal and any(type(each) is type(value) and each == value for each in inner):
        return value
    if origin is tuple and isinstance(value, list):
        kinds = [inner[0]] * len(value) if inner[-1] is ... else inner
        if len(kinds) == len(value):
            return tuple(_read(k, held, where) for k, held in zip(kinds, value, strict=True))
    if origin is Mapping and isinstance(value, dict):
        return {key: _read(inner[1], held, f"{where}.{key}") for key, held in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return _read_record(kind, value, where)
    raise Malformed(f"{where} cannot be {repr(value)[:60]}")


def _read_union(members: tuple[Any, ...], value: Any, where: str) -> Any:
    """Records ignore keys that they lack, so of several that fit, it is the one that reads most."""
    if value is None and types.NoneType in members:
        return None
    fits, faults = [], []
    for member in (each for each in members if each is not types.NoneType):
        try:
            read = _read(member, value, where)
        except Malformed as fault:
            faults.append(str(fault))
        else:
            keys = _fields(member).keys() & value if hasattr(member, "__dataclass_fields__") else ()
            fits.append((len(keys), read))
    if not fits:
        raise Malformed(", and ".join(dict.fromkeys(faults)))
    best, *rivals = (read for keys, read in fits if keys == max(keys for keys, _ in fits))
    if others := [type(each).__name__ for each in rivals if each != best]:
        raise Malformed(f"{where} could be a {type(best).__name__} or a {others[0]}")
    return best


def _require_plain(value: Any, where: str, depth: int) -> None:
    """What has no type of its own must still be fit to be written as JSON again."""
    if isinstance(value, int | float) and not abs(value) <= sys.float_info.max:
        raise Malformed(f"{where} cannot hold {repr(value)[:60]}")
    if isinstance(value, dict | list):
        if not depth:
            raise Malformed(f"{where} is nested too deeply")
        for held in value.values() if isinstance(value, dict) else value:
            _require_plain(held, where, depth - 1)


def _read_record(kind: Any, value: dict[str, Any], where: str) -> Any:
    held = {}
    for name, (hint, required) in _fields(kind).items():
        if name in value:
            held[name] = _read(hint, value[name], f"{where}.{name}")
        elif required:
            raise Malformed(f"{where} lacks '{name}'")
    return kind(**held)
