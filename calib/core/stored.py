"""A record as a stored JSON file, which starts with its format number."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

from calib.core.errors import BadInput
from calib.core.records import Malformed, from_json, to_json

Record = TypeVar("Record")


def stored_text(record: object, number: int, indent: int | None = None) -> str:
    """`number` is the format's. A file with an `indent` is for people too, so it keeps its accents."""
    document = {"format": number, **to_json(record)}
    return json.dumps(document, indent=indent, ensure_ascii=indent is None, allow_nan=False) + "\n"


def read_stored(path: Path, kind: type[Record], newest: int, if_unreadable: str = "") -> Record:
    """`if_unreadable` is the remedy for a file that cannot be opened."""
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_distinct)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}", if_unreadable) from error
    except Malformed as error:
        raise BadInput(f"{path}: {error}", "keep one of them") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not JSON: byte {error.start} is not text", "save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}") from error
    return stored_record(document, path, kind, newest)


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    held = dict(pairs)
    if len(held) < len(pairs):
        raise Malformed(repeated_keys(pairs)[0])
    return held


def repeated_keys(pairs: list[tuple[str, Any]]) -> list[str]:
    """An edit or a merge may leave two values, and the parser would silently take the last."""
    counts = Counter(key for key, _ in pairs)
    return [f"the key {key[:60]!r} is given {count} times" for key, count in counts.items() if count > 1]


def newer_format(path: Path, found: int, newest: int) -> BadInput:
    return BadInput(f"{path} has format {found}, and this calib reads up to {newest}", "upgrade calib")


def stored_record(document: object, path: Path, kind: type[Record], newest: int) -> Record:
    what = kind.__name__.lower()
    found = document.get("format") if isinstance(document, dict) else None
    if type(found) is not int or found < 1:
        instead = "" if found is None else f", such as {newest}, but {repr(found)[:60]}"
        raise BadInput(f"{path} is not a {what}: it has no format number{instead}")
    if found > newest:
        raise newer_format(path, found, newest)
    try:
        return from_json(kind, document)
    except Malformed as error:
        raise BadInput(f"{path} is not a {what}: {error}") from error
