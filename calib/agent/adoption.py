"""Turns an accepted fill into an entry of isa/."""

import json
import re
from pathlib import Path
from typing import Any

from calib.backends.cpu.methods.filled import number_of
from calib.core.errors import BadInput
from calib.core.files import write_together
from calib.core.fill import Holes
from calib.core.records import to_json
from calib.core.resources import PACKAGE, data_folder, read_yaml
from calib.isas.entries import own_folder, table_files
from calib.isas.sass.ptx_forms import TABLES, Form


def cpu_entry(holes: Holes, arch: str) -> dict[str, Any]:
    lowering = {key: holes[key] for key in ("asm", "needs", "only_on", "before") if holes[key]}
    numbers = {key: number_of(holes[key]) for key in ("start", "k")}
    estimated = {"approximate": True} if holes["approximate"] else {}
    return {
        **{key: holes[key] for key in ("type", "bank", "computes")},
        **numbers,
        **estimated,
        arch: lowering,
    }


def gpu_entry(form: Form, arch: str) -> dict[str, Any]:
    """Only for the architecture whose machine code was seen."""
    return {**to_json(form), "archs": [arch]}


def entry_text(name: str, entry: dict[str, Any], description: str, author: str) -> str:
    import yaml

    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise BadInput(
            f"{name!r} cannot name an entry", "choose one with --as, in lower case, such as pdep_i64"
        )
    body = yaml.safe_dump({name: entry}, sort_keys=False, default_flow_style=None, width=110)
    return f"# {json.dumps(description)}, filled by {json.dumps(author)}\n{body}"


def add_to_table(name: str, entry: dict[str, Any], text: str) -> Path:
    tables = TABLES if "ptx" in entry else ("operations.yaml",)
    for path in (path for table in tables for path in table_files(table)):
        if name in (read_yaml(path) or {}):
            raise BadInput(
                f"{path} already has {name}", "choose another name with --as, or merge what --print shows"
            )
    path = _lasting_folder() / (tables[-1] if entry.get("family") == "mma" else tables[0])
    earlier = path.read_bytes() + b"\n" if path.exists() else b""
    write_together({path.resolve(): earlier + text.encode()})  # a link stays a link
    return path


def _lasting_folder() -> Path:
    folder = own_folder() or data_folder("isa")
    if PACKAGE in folder.parents:
        raise BadInput(
            f"an entry in {folder} would be lost when calib is next installed",
            "name a folder of your own in CALIB_ISA, and keep that set",
        )
    return folder
