"""Reads a record from a stored JSON file, after checking its format number."""

import json
from pathlib import Path
from typing import TypeVar

from calib.core.errors import BadInput
from calib.core.records import Malformed, from_json

Record = TypeVar("Record")


def read_stored(path: Path, kind: type[Record], newest: int, if_unreadable: str = "") -> Record:
    """`if_unreadable` is the remedy for a file that cannot be opened."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}", if_unreadable) from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}") from error
    return stored_record(document, path, kind, newest)


def stored_record(document: object, path: Path, kind: type[Record], newest: int) -> Record:
    what = kind.__name__.lower()
    found = document.get("format") if isinstance(document, dict) else None
    if type(found) is not int or found < 1:
        raise BadInput(f"{path} is not a {what}: it has no format number")
    if found > newest:
        raise BadInput(f"{path} has format {found}, and this calib reads up to {newest}", "upgrade calib")
    try:
        return from_json(kind, document)
    except Malformed as error:
        raise BadInput(f"{path} is not a {what}: {error}") from error
