"""Finds the calibration files that a command's arguments name."""

from pathlib import Path

from calib.core.calibration_file import FILE_NAME
from calib.core.errors import BadInput
from calib.core.names import did_you_mean
from calib.report.terminal import visible


def calibration_file(place: Path, target: str | None = None) -> Path:
    """`place` is the file, a target's folder, or an output folder."""
    if place.suffix == ".cal" and place.is_file():
        raise BadInput(f"{place} is a spec", "name the folder that `calib build` wrote for it")
    if not place.exists():
        raise BadInput(f"{place} does not exist", "run `calib build SPEC` first, or name the folder it wrote")
    if not place.is_dir():
        return place
    if (place / FILE_NAME).exists():
        return place / FILE_NAME
    files = {file.parent.name: file for file in sorted(place.glob(f"*/{FILE_NAME}"))}
    if not files:
        raise BadInput(f"there is no {FILE_NAME} in {place} or its folders", "run `calib build SPEC` first")
    names = visible(", ".join(files))
    if target is None and len(files) > 1:
        raise BadInput(f"{place} holds several targets: {names}", "choose one with --target")
    if target is not None and target not in files:
        raise BadInput(f"{place} has no target '{target}'", did_you_mean(target, files) or f"it has {names}")
    return files[target or next(iter(files))]


def calibration_files(place: Path) -> list[Path]:
    """Those of every target, if `place` is an output folder."""
    within = [] if (place / FILE_NAME).exists() else sorted(place.glob(f"*/{FILE_NAME}"))
    return within or [calibration_file(place)]
