"""Reads each `[NAME=]PATH` of the command line as a set."""

import os
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from calib.audit.points import Kind, LeftOut, Points
from calib.audit.private import is_outside, reason_without_folders
from calib.audit.settings import Settings, column_key, matches
from calib.audit.sources import LAYOUT, SIZES, measure_source
from calib.audit.tables import read_table
from calib.core.errors import BadInput
from calib.core.profile import METRICS, read_profile
from calib.toolchain.compiler import find_compiler

WORKBOOKS = (".xlsx", ".xls", ".ods")


def read_sets(reference: str, others: Sequence[str], settings: Settings) -> dict[str, Points]:
    """The reference comes first."""
    places = [_place(word) for word in (reference, *others)]
    short = [
        name or ("home" if path.resolve() == Path.home() else path.resolve().stem) for name, path in places
    ]
    sets: dict[str, Points] = {}
    for (given, path), name in zip(places, short, strict=True):
        if not given and short.count(name) > 1:
            name = f"{name} (set {len(sets) + 1})" if is_outside(str(path)) else str(path)
        if name in sets:
            raise BadInput(f"two sets are called {name!r}", "name them apart, as in NAME=PATH")
        sets[name] = _read(path, settings)
    _check_columns_exist(list(sets.values()), settings)
    return sets


def _place(word: str) -> tuple[str, Path]:
    name, equals, path = word.partition("=")
    if not equals or os.path.lexists(word):
        name, path = "", word
    if not path or not Path(path).expanduser().exists():
        raise BadInput(f"there is no file or folder {path!r}")
    return name, Path(path).expanduser()


def _read(path: Path, settings: Settings) -> Points:
    suffix = path.suffix.lower()
    if path.is_dir():
        profiles = _files(path, ".json") if settings.take != "sources" else {}
        sources = _files(path, ".c") if settings.take != "profiles" else {}
    elif suffix in (".c", ".json"):
        sources, profiles = ({path.stem: path} if suffix == each else {} for each in (".c", ".json"))
    elif suffix in WORKBOOKS:
        raise BadInput(f"{path} is a workbook", "save the sheet as CSV")
    else:
        return read_table(path, settings)
    if not profiles and not sources:
        raise BadInput(f"{path} holds no {settings.take or 'profiles (.json) or C files (.c)'}")
    points = _points("profiles", profiles, _metrics)
    if sources and points:
        raise BadInput(f"{path} holds both profiles and C files", "choose with --take profiles or sources")
    if sources:
        compiler = find_compiler(platform.machine())
        points = _points("sources", sources, lambda file: measure_source(file, compiler, settings.cpp_flags))
    if not points:
        raise BadInput(
            f"nothing in {path} can be used; {points.left_out[0].name}: {points.left_out[0].reason}"
        )
    features = {name: column for name, column in points.features.items() if name not in LAYOUT}
    return replace(
        points, features=features, sizes={name: points.features[name] for name in SIZES if sources}
    )


def _files(folder: Path, suffix: str) -> dict[str, Path]:
    inside = [path.relative_to(folder) for path in sorted(folder.rglob(f"*{suffix}")) if not path.is_dir()]
    shown = [path for path in inside if not any(part.startswith(".") for part in path.parts)]
    return {str(path.with_suffix("")): folder / path for path in shown}


def _metrics(path: Path) -> Mapping[str, float | None]:
    metrics = read_profile(path).metrics
    return {name: metrics.get(name) for name in METRICS}


def _points(
    kind: Kind, files: Mapping[str, Path], read: Callable[[Path], Mapping[str, float | None]]
) -> Points:
    """A member for each file that can be read. None has a label."""
    members, left_out = {}, []
    for name, path in files.items():
        try:
            members[name] = read(path)
        except BadInput as error:
            left_out.append(LeftOut(name, reason_without_folders(error.cause, path)))
        except (FileNotFoundError, PermissionError) as error:
            left_out.append(LeftOut(name, f"it cannot be read: {error.strerror}"))
    names = dict.fromkeys(name for each in members.values() for name in each)
    features = {name: np.array([each.get(name) for each in members.values()], float) for name in names}
    blank = np.full(len(members), "", object)
    return Points(
        kind, np.array(list(members), object), features, blank, blank, blank, left_out=tuple(left_out)
    )


def _check_columns_exist(sets: Sequence[Points], settings: Settings) -> None:
    """A misspelt name would leave a label or a timing among the features."""
    known = {key for each in sets for keys in (each.features, *each.columns.values()) for key in keys}
    asked = (settings.name, settings.label, settings.group, *settings.timings)
    for title in filter(None, (*asked, *settings.features, *settings.ignored)):
        if not any(matches(key, [title]) for key in known):
            raise BadInput(f"no set has a column {column_key(title)!r}", f"they have {sorted(known)}")
