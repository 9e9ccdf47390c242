"""Checks what a target is and where it runs: the part of its statement before the block."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from calib.core.calibration import Calibration
from calib.core.calibration_file import FILE_NAME, read_calibration
from calib.core.checked_spec import Target
from calib.core.errors import BadInput
from calib.core.privacy import as_public
from calib.core.signature import Catalogue
from calib.spec import arguments
from calib.spec.diagnostics import Diagnostics
from calib.spec.gather import KINDS, Block
from calib.spec.lines import Line
from calib.spec.paths import find_file, neighbours
from calib.spec.places import check_place
from calib.spec.syntax import Call
from calib.spec.values import Value, start_of, word_of

_OPTIONS = {"cpu": ("core", "arch"), "cuda": ("arch", "device", "like")}
_CPU_ARCHITECTURES = ("x86_64", "aarch64")
_GPU_ARCHITECTURE = re.compile(r"sm_[0-9]{2,3}[a-z]?")


@dataclass(frozen=True)
class Draft:
    """A target that has no definitions, checks or emits yet, and the lines that will give them."""

    target: Target
    lines: tuple[Line, ...]


def check_headers(blocks: Iterable[Block], catalogue: Catalogue, diagnostics: Diagnostics) -> list[Draft]:
    drafts: dict[str, Draft] = {}
    calibrations: dict[Path, Calibration] = {}
    for block in blocks:
        name = block.statement.name
        if name.text in drafts:
            first = drafts[name.text].target.position
            diagnostics.error(name.at, f"there is already a target '{name}', at {first}")
            continue
        target = _target(block, catalogue, calibrations, diagnostics)
        if target:
            drafts[name.text] = Draft(target, block.lines)
        else:
            diagnostics.incomplete = True
    return list(drafts.values())


def _target(
    block: Block, catalogue: Catalogue, calibrations: dict[Path, Calibration], diagnostics: Diagnostics
) -> Target | None:
    statement = block.statement
    name, what = statement.name.text, statement.what.name
    if what.text == "load":
        if statement.place:
            diagnostics.error(statement.place.name.at, "a loaded target runs nothing, so it takes no 'on'")
        path = _load(statement.what, block.folder, calibrations, diagnostics)
        if path is None:
            return None
        loaded = calibrations[path]
        return Target(name, loaded.target.kind, statement.at, loaded=loaded, loaded_from=path)
    if what.text not in KINDS:
        diagnostics.wrong_word(what.at, f"unknown kind of target '{what}'", what.text, (*KINDS, "load"))
        return None
    given = arguments.named(statement.what, _OPTIONS[what.text], diagnostics)
    checked = {key: _option(what.text, key, value, diagnostics) for key, value in given.items()}
    options = {key: value for key, value in checked.items() if value is not None}
    call = statement.place
    place = check_place(call, what.text, block.folder, catalogue, diagnostics) if call else None
    return Target(name, what.text, statement.at, options, place)


def _option(kind: str, key: str, value: Value, diagnostics: Diagnostics) -> int | str | None:
    if key in ("core", "device"):
        number = arguments.scalar(value)
        if type(number) is int and number >= 0:
            return number
        diagnostics.error(start_of(value), f"{key} is a whole number, counted from 0")
        return None
    if kind == "cpu":
        return arguments.choice(value, key, _CPU_ARCHITECTURES, diagnostics)
    word = word_of(value)
    if word and _GPU_ARCHITECTURE.fullmatch(word):
        return word
    diagnostics.error(start_of(value), f"{key} names a GPU architecture, such as sm_90a")
    return None


def _load(
    call: Call, folder: Path, calibrations: dict[Path, Calibration], diagnostics: Diagnostics
) -> Path | None:
    """The file, once it has been read into `calibrations`."""
    if len(call.arguments) != 1 or call.arguments[0][0] is not None:
        diagnostics.error(call.name.at, f'load takes one path, as in load("outputs/host/{FILE_NAME}")')
        return None
    value = call.arguments[0][1]
    written = arguments.string(value, "the path", diagnostics)
    if written is None:
        return None
    path = find_file(written, folder, Path(), inside=FILE_NAME)
    if path is None:
        message = f"there is no calibration at {folder / written}"
        diagnostics.error(value.at, message, written, neighbours(written, folder))
        return None
    try:
        if path not in calibrations:
            calibrations[path] = as_public(read_calibration(path))
    except BadInput as error:
        diagnostics.error(value.at, "; ".join(filter(None, (error.cause, error.remedy))))
        return None
    return path
