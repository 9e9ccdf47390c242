"""Finds the calibration, the parameter and the evidence that a command's arguments name."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from calib.core.calibration import Calibration, Parameter
from calib.core.calibration_file import FILE_NAME, read_calibration
from calib.core.errors import BadInput
from calib.core.names import did_you_mean
from calib.report.terminal import visible

DEFAULT_OUT = Path("outputs")
MOST_SUGGESTED = 8


@dataclass(frozen=True)
class Located:
    """A parameter, and the calibration.json that holds it."""

    name: str
    calibration: Calibration
    file: Path

    @property
    def parameter(self) -> Parameter:
        return self.calibration.parameters[self.name]

    def evidence(self, path: str) -> Path | None:
        """None when it is gone. A stored file may name any path, so only those in its own folder count."""
        found = self.file.parent / path
        with suppress(OSError, ValueError, RuntimeError):
            if found.resolve().is_relative_to(self.file.parent.resolve()) and found.is_file():
                return found
        return None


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


def locate(first: str, second: str | None, out: Path | None, target: str | None) -> Located:
    """The arguments are a parameter's name and a place, in either order."""
    name, place = (second, first) if second and _likeness(first) > _likeness(second) else (first, second)
    if place is None and ("/" in name or name.endswith(".json")):
        raise BadInput(f"{name} is a path, and no parameter is named", f"try `calib explain NAME {name}`")
    if place is not None and out is not None:
        raise BadInput(f"both {place} and --out say where to look", "give one of them")
    owner, _, name = name.rpartition(".")
    if owner and target and owner != target:
        raise BadInput(f"'{owner}.{name}' is not in the target '{target}' that --target names")
    target = owner or target
    file = calibration_file(Path(place) if place is not None else out or DEFAULT_OUT, target)
    calibration = read_calibration(file)
    if target and target not in (calibration.target.name, file.parent.name):
        raise BadInput(f"{file} is for the target '{visible(calibration.target.name)}', not '{target}'")
    if name not in calibration.parameters:
        raise BadInput(f"{file} has no parameter '{name}'", visible(_suggestion(name, calibration)))
    return Located(name, calibration, file)


def _likeness(argument: str) -> tuple[bool, bool]:
    """How much like a place an argument is: by its spelling, and then by being there."""
    return "/" in argument or argument.endswith((".json", ".cal")), Path(argument).exists()


def _suggestion(name: str, calibration: Calibration) -> str:
    holding = [other for other in calibration.parameters if name.lower() in other.lower()]
    if len(holding) > 1:
        more = ", ..." if len(holding) > MOST_SUGGESTED else ""
        return f"names that contain it: {', '.join(holding[:MOST_SUGGESTED])}{more}"
    return did_you_mean(holding[0] if holding else name.lower(), calibration.parameters)
