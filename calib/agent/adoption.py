"""Adds an accepted fill to the tables of isa/."""

import json
import re
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.files import write_together
from calib.core.protocols.fills import TableEntry
from calib.core.resources import PACKAGE, data_folder, read_yaml
from calib.isas.entries import own_folder, table_files


def entry_text(name: str, entry: TableEntry, description: str, author: str) -> str:
    import yaml

    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise BadInput(
            f"{name!r} cannot name an entry", "choose one with --as, in lower case, such as pdep_i64"
        )
    body = yaml.safe_dump({name: entry.keys}, sort_keys=False, default_flow_style=None, width=110)
    return f"# {json.dumps(description)}, filled by {json.dumps(author)}\n{body}"


def add_to_table(name: str, tables: tuple[str, ...], text: str) -> Path:
    for path in (path for table in tables for path in table_files(table)):
        if name in (read_yaml(path) or {}):
            raise BadInput(
                f"{path} already has {name}", "choose another name with --as, or merge what --print shows"
            )
    path = (own_folder() or data_folder("isa")) / tables[0]
    if PACKAGE in path.parents:
        raise BadInput(
            f"an entry in {path.parent} would be lost when calib is next installed",
            "name a folder of your own in CALIB_ISA, and keep that set",
        )
    earlier = path.read_bytes() + b"\n" if path.exists() else b""
    write_together({path.resolve(): earlier + text.encode()})  # a link stays a link
    return path
