"""Finds the tuning that a build applies, and applies it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from calib import emit
from calib.core.calibration import Calibration
from calib.core.errors import BadInput
from calib.core.tuning import FILE_NAME, Step, Tuning, read_tuning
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
            tuning = tuning_for(calibration, target.emits[0].emitter, path)
        except BadInput as error:
            warnings.append(f"the files are not tuned: {error.cause}; {error.remedy or 'run `calib tune`'}")
            continue
        edited = f"the steps in {path} were edited, so its readings are not of these files; run `calib tune`"
        return tuning, [edited] * tuning.edited
    return None, warnings


def tuning_for(calibration: Calibration, emitter: str, path: Path) -> Tuning:
    """Raises BadInput for one that is damaged, or no longer stands."""
    tuning, remedy = read_tuning(path), "run `calib tune`"
    if tuning.emitter != emitter:
        raise BadInput(f"{path} is not for {emitter}", remedy)
    if changed := tuning.changed_inputs(calibration):
        named = ", ".join(changed[:MOST_NAMED]) + " and more" * (len(changed) > MOST_NAMED)
        raise BadInput(f"{path} was for other values of {named}", remedy)
    try:
        emit.emit(emitter, calibration, {}, {}, tuning.steps)
    except BadInput as error:
        raise BadInput(f"with the steps in {path}, {error.cause}", remedy) from error
    return tuning


def emit_tuned(emit_with: Callable[[Sequence[Step]], emit.Emitted], steps: Sequence[Step]) -> emit.Emitted:
    """A correction that would take a what-if past the simulator's limits is left out, with a warning."""
    try:
        return emit_with(steps)
    except BadInput:
        emitted = emit_with(())
    kept: list[Step] = []
    left_out = []
    for step in steps:
        try:
            emitted = emit_with([*kept, step])
            kept.append(step)
        except BadInput:
            left_out.append(step.option)
    warning = f"the simulator cannot take the tuning of {', '.join(left_out)} here, so that is left out"
    return replace(emitted, warnings=(*emitted.warnings, warning))
