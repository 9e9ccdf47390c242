"""Reads each `[NAME=]PATH` of the command line as a set."""

import os
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from calib.audit.header import matches
from calib.audit.points import Kind, LeftOut, Points, unlabelled
from calib.audit.private import is_outside, reason_without_folders
from calib.audit.settings import Settings, column_key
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
    if not path.is_dir():
        suffix = path.suffix.lower()
        if suffix in WORKBOOKS:
            raise BadInput(f"{path} is a workbook", "save the sheet as CSV")
        if suffix == ".c":
            return _sources(path, {path.stem: path}, settings)
        return _profiles(path, {path.stem: path}) if suffix == ".json" else read_table(path, settings)
    profiles = _files(path, ".json") if settings.take != "sources" else {}
    sources = _files(path, ".c") if settings.take != "profiles" else {}
    if sources and _each(profiles, _metrics)[0]:
        raise BadInput(f"{path} holds both profiles and C files", "choose with --take profiles or sources")
    if not profiles and not sources:
        raise BadInput(f"{path} holds no {settings.take or 'profiles (.json) or C files (.c)'}")
    return _sources(path, sources, settings) if sources else _profiles(path, profiles)


def _files(folder: Path, suffix: str) -> dict[str, Path]:
    inside = [path.relative_to(folder) for path in sorted(folder.rglob(f"*{suffix}")) if not path.is_dir()]
    shown = [path for path in inside if not any(part.startswith(".") for part in path.parts)]
    return {str(path.with_suffix("")): folder / path for path in shown}


def _metrics(path: Path) -> Mapping[str, float | None]:
    metrics = read_profile(path).metrics
    return {name: metrics.get(name) for name in METRICS}


def _profiles(place: Path, files: Mapping[str, Path]) -> Points:
    return _points("profiles", place, *_each(files, _metrics))


def _sources(place: Path, files: Mapping[str, Path], settings: Settings) -> Points:
    compiler = find_compiler(platform.machine())
    measured = _each(files, lambda path: measure_source(path, compiler, settings.cpp_flags))
    points = _points("sources", place, *measured)
    features = {name: column for name, column in points.features.items() if name not in LAYOUT}
    return replace(points, features=features, sizes={name: points.features[name] for name in SIZES})


def _each(
    files: Mapping[str, Path], read: Callable[[Path], Mapping[str, float | None]]
) -> tuple[dict[str, Mapping[str, float | None]], list[LeftOut]]:
    members, left_out = {}, []
    for name, path in files.items():
        try:
            members[name] = read(path)
        except BadInput as error:
            left_out.append(LeftOut(name, reason_without_folders(error.cause, path)))
        except (FileNotFoundError, PermissionError) as error:
            left_out.append(LeftOut(name, f"it cannot be read: {error.strerror}"))
    return members, left_out


def _points(
    kind: Kind, place: Path, members: Mapping[str, Mapping[str, float | None]], left_out: Sequence[LeftOut]
) -> Points:
    if not members:
        raise BadInput(f"nothing in {place} can be used; {left_out[0].name}: {left_out[0].reason}")
    return replace(unlabelled(kind, members), left_out=tuple(left_out))


def _check_columns_exist(sets: Sequence[Points], settings: Settings) -> None:
    """A misspelt name would leave a label or a timing among the features."""
    known = {key for each in sets for keys in (each.features, *each.columns.values()) for key in keys}
    asked = (settings.name, settings.label, settings.group, *settings.timings)
    for title in filter(None, (*asked, *settings.features, *settings.ignored)):
        if not any(matches(key, [title]) for key in known):
            raise BadInput(f"no set has a column {column_key(title)!r}", f"they have {sorted(known)}")
