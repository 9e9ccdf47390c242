"""Finds the tuning that a build applies."""

from pathlib import Path

from calib.core.calibration import Calibration
from calib.core.errors import BadInput
from calib.core.tuning import FILE_NAME, Tuning, read_tuning
from calib.spec import Target

MOST_NAMED = 4


def standing_tuning(
    target: Target, folder: Path, calibration: Calibration
) -> tuple[Tuning | None, list[str]]:
    """The target's own, or that of the calibration which it loads; and why any other is not applied."""
    warnings = []
    for place in (folder, *([target.loaded_from.parent] if target.loaded_from else [])):
        path = place / FILE_NAME
        if not (path.is_file() and target.emits):
            continue
        try:
            tuning = read_tuning(path)
        except BadInput as error:
            warnings.append(f"the files are not tuned: {error.cause}")
            continue
        changed = tuning.changed_inputs(calibration)
        if not changed:
            return tuning, []
        named = ", ".join(changed[:MOST_NAMED]) + " and more" * (len(changed) > MOST_NAMED)
        warnings.append(f"the files are not tuned: {path} was for other values of {named}; run `calib tune`")
    return None, warnings
