"""Reads the tables of instructions: those of isa/, and the user's own in the folder that CALIB_ISA names."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from calib.core.errors import BadInput
from calib.core.records import Malformed
from calib.core.resources import data_folder, read_yaml

Entry = TypeVar("Entry")
REMEDY = "the header of calib's own table explains the keys"


def own_folder() -> Path | None:
    named = os.environ.get("CALIB_ISA")
    if named and not Path(named).is_dir():
        raise BadInput(f"CALIB_ISA names {named}, which is not a folder", "make it, or unset CALIB_ISA")
    return Path(named) if named else None


def table_files(table: str) -> list[Path]:
    shipped, own = data_folder("isa") / table, own_folder()
    is_more = own and (own / table).exists() and not shipped.samefile(own / table)
    return [shipped, own / table] if own and is_more else [shipped]


def read_entries(tables: tuple[str, ...], record: Callable[[str, Any], Entry]) -> dict[str, Entry]:
    """People edit these files, so a fault names its file and its entry."""
    entries: dict[str, Entry] = {}
    for path in (path for table in tables for path in table_files(table)):
        for name, entry in _table(path).items():
            if name in entries:
                raise BadInput(f"{path}: calib already has an instruction called {name}", "rename yours")
            try:
                entries[name] = record(name, entry)
            except KeyError as key:
                raise BadInput(f"{path}: {name} lacks {key}", REMEDY) from None
            except (Malformed, TypeError, AttributeError) as fault:
                raise BadInput(f"{path}: {name} is no entry: {fault}", REMEDY) from None
    return entries


def _table(path: Path) -> dict[str, Any]:
    import yaml

    try:
        table = read_yaml(path) or {}
    except (yaml.YAMLError, UnicodeError) as fault:
        raise BadInput(f"{path} is not YAML in UTF-8: {' '.join(str(fault).split())}") from None
    if not isinstance(table, dict) or not all(isinstance(name, str) for name in table):
        raise BadInput(f"{path} must map each instruction's name to its entry", REMEDY)
    return table
