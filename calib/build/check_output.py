"""Checks the files that a build writes against their schemas and rules."""

import json
import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from calib.core import tuning
from calib.core.calibration_file import FILE_NAME
from calib.core.errors import BadInput
from calib.core.launch import parse_launch
from calib.core.profile import read_profile
from calib.core.records import Malformed
from calib.core.resources import data_folder
from calib.core.samples import parse_visit
from calib.emit import Checked, check_configs, check_file

OFFLOAD = "offload.json"
KINDS = (
    f"a {FILE_NAME}, a tuning.json, an {OFFLOAD}, a profile, a system.py, an Accel-Sim .config file, "
    "or raw samples in a .jsonl file"
)
LONGEST_QUOTE = 60


def check_outputs(paths: Sequence[Path]) -> Iterator[Checked]:
    """A folder stands for the outputs inside it. One bad path does not stop the others."""
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112 (Path.is_dir can raise)
    configs = [path for path in paths if path not in folders and _is_config(path.name)]
    for path in paths:
        if path in folders:
            inside = list(_check_folder(path))
            yield from inside or [Checked(str(path), error=f"nothing in it is {KINDS}")]
        elif path not in configs:
            yield _check(path) or Checked(str(path), error=f"it is not {KINDS}")
    if configs:
        yield from check_configs(configs, named=True)


def _is_config(name: str) -> bool:
    return name.lower().endswith(".config")


def _check_folder(folder: Path) -> Iterator[Checked]:
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        in_raw = Path(parent).resolve().name == "raw"
        for name in sorted(names):
            is_output = name in (FILE_NAME, tuning.FILE_NAME, OFFLOAD, "system.py") or (
                in_raw and name.endswith(".jsonl")
            )
            if is_output and (checked := _check(Path(parent, name))):
                yield checked
        if configs := [Path(parent, name) for name in sorted(names) if _is_config(name)]:
            yield from check_configs(configs, named=False)
    yield from (Checked(error.filename, error=f"cannot read it: {error.strerror}") for error in unreadable)


def _check(path: Path) -> Checked | None:
    """None for a file of another kind."""
    try:
        path.stat()
        if path.name == tuning.FILE_NAME:
            return Checked(str(path), _reader_faults(tuning.read_tuning, path))
        faults = {".json": _json_faults, ".jsonl": _raw_faults}.get(path.suffix.lower(), check_file)(path)
    except OSError as error:
        return Checked(str(path), error=f"cannot read it: {error.strerror}")
    except BadInput as error:
        return Checked(str(path), error=error.cause)
    return None if faults is None else Checked(str(path), tuple(faults))


def _reader_faults(read: Callable[[Path], object], path: Path) -> tuple[str, ...]:
    try:
        read(path)
    except BadInput as error:
        return (error.cause,)
    return ()


def _raw_faults(path: Path) -> list[str] | None:
    lines, faults = path.read_bytes().splitlines(), []
    for number, line in enumerate(lines, 1):
        try:
            (parse_launch if b'"launch"' in lines[0] else parse_visit)(line.decode(errors="replace"))
        except (Malformed, RecursionError) as error:
            faults.append(f"line {number}: {error}")
    return faults if lines else ["it holds no visits"]


def _json_faults(path: Path) -> list[str] | None:
    faults: list[str] = []

    def finite(text: str) -> float:
        if math.isfinite(float(text)):
            return int(text) if text.lstrip("-").isdigit() else float(text)
        faults.append(f"{text[:LONGEST_QUOTE]} is not a finite number")
        return math.nan

    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        counts = Counter(key for key, _ in pairs)
        faults.extend(f"the key '{key}' is given {count} times" for key, count in counts.items() if count > 1)
        return dict(pairs)

    try:
        numbers: dict[str, Any] = dict.fromkeys(("parse_int", "parse_float", "parse_constant"), finite)
        document = json.loads(path.read_bytes(), object_pairs_hook=distinct, **numbers)
    except (ValueError, RecursionError) as error:
        if path.name in (FILE_NAME, OFFLOAD):
            return [f"it is not JSON: {error}"]
        raise BadInput(f"it is not JSON: {error}") from error
    keys = set(document) if isinstance(document, dict) else set()
    if path.name == OFFLOAD or (path.name != FILE_NAME and "findings" in keys and "format" in keys):
        return [*faults, *map(_describe, _validator("offload").iter_errors(document))]
    if path.name != FILE_NAME and {"metrics", "sources"} <= keys:
        return [*faults, *_reader_faults(read_profile, path)]
    if path.name != FILE_NAME and len(keys & {"format", "target", "provenance", "parameters"}) < 2:
        return None
    return list(dict.fromkeys([*faults, *_calibration_faults(document)]))


def _calibration_faults(document: Any) -> Iterator[str]:
    errors = list(_validator("calibration").iter_errors(document))
    yield from map(_describe, errors)
    if not isinstance(document, dict) or not isinstance(document.get("parameters"), dict):
        return
    if type(document.get("format")) is float:
        yield "format: it must be written as a whole number"
    misshapen = {tuple(error.absolute_path)[:2] for error in errors}
    for name, parameter in document["parameters"].items():
        if ("parameters", name) not in misshapen and parameter.get("interval"):
            value, (low, high) = parameter["value"], parameter["interval"]
            if low > high:
                yield f"parameters.{name}.interval: it runs backwards, from {low} to {high}"
            elif value < low or value > high:
                yield f"parameters.{name}.value: {value} is outside its interval, {low} .. {high}"


@cache
def _validator(output: str) -> Draft202012Validator:
    schema = data_folder("emitters") / output / "schema.json"
    return Draft202012Validator(json.loads(schema.read_bytes()))


def _describe(error: ValidationError) -> str:
    """The schema gives each of its rules a title, which reads better than the keyword that failed."""
    where = ".".join(map(str, error.absolute_path)) or "the document"
    quoted = json.dumps(error.instance, ensure_ascii=False)
    quoted = quoted if len(quoted) <= LONGEST_QUOTE else quoted[:LONGEST_QUOTE] + "..."
    message = error.message.replace(repr(error.instance), quoted, 1)
    rule = error.schema.get("title") if isinstance(error.schema, dict) and error.absolute_path else None
    if not rule:
        return f"{where}: {message}"
    return f"{where}: {rule}, but " + (message if error.validator == "required" else f"this is {quoted}")
