"""Applies the cures of emitters/gem5/faults.yaml to a tree's text, in memory, and writes the difference."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.records import from_json
from calib.core.resources import data_folder, read_yaml

VERSION_FILE = "src/base/version.cc"


@dataclass(frozen=True)
class Edit:
    file: str
    find: str
    put: str
    within: str = r"(?s).+"


@dataclass(frozen=True)
class Cure:
    name: str
    cured: str = ""
    cure: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Table:
    folder: str
    versions: tuple[str, ...]
    faults: Mapping[str, Cure]


@dataclass(frozen=True)
class Patch:
    """`text` is for `git apply` in the tree. The tree was free of the faults in `absent`."""

    version: str
    text: str
    cures: tuple[str, ...]
    absent: tuple[str, ...]


def make_patch(tree: Path) -> Patch:
    table = from_json(Table, read_yaml(data_folder("emitters") / "gem5" / "faults.yaml"))
    version = _version(tree, table)
    texts: dict[str, str] = {}
    cures, absent = [], []
    for fault in (each for each in table.faults.values() if each.cure):
        paths = [f"{table.folder}/{edit.file}" for edit in fault.cure]
        texts |= {path: _read(tree, path) for path in paths if path not in texts}
        if re.search(fault.cured, texts[paths[0]]):
            absent.append(fault.name)
            continue
        for path, edit in zip(paths, fault.cure, strict=True):
            before, texts[path] = texts[path], _edited(texts[path], edit)
            if texts[path] == before:
                raise BadInput(
                    f"{tree / path} is not as calib knows it from gem5 {version}",
                    f"the cure for '{fault.name}' finds no place there, so no patch was made",
                )
        cures.append(fault.name)
    text = "".join(_difference(path, _read(tree, path), texts[path]) for path in sorted(texts))
    return Patch(version, text, tuple(cures), tuple(absent))


def _version(tree: Path, table: Table) -> str:
    found = re.search(r'gem5Version = "([^"\n]{1,40})"', _read(tree, VERSION_FILE))
    if found is None:
        raise BadInput(f"{tree / VERSION_FILE} names no version of gem5")
    if not found[1].startswith(tuple(f"{version}." for version in table.versions)):
        raise BadInput(
            f"{tree} is gem5 {found[1]}, and calib knows the source of {', '.join(table.versions)}"
        )
    return found[1]


def _read(tree: Path, path: str) -> str:
    try:
        return (tree / path).read_bytes().decode()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "it is not UTF-8"
        raise BadInput(f"{tree} is not a gem5 tree that calib knows: {path}: {cause}") from error


def _edited(text: str, edit: Edit) -> str:
    return re.sub(edit.within, lambda stretch: re.sub(edit.find, edit.put, stretch[0]), text)


def _difference(path: str, before: str, after: str) -> str:
    old, new = (re.findall(r".*\n|.+", text) for text in (before, after))
    lines = difflib.unified_diff(old, new, f"a/{path}", f"b/{path}")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
