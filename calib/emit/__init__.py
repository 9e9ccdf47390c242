"""Turns a calibration into a simulator's files. Each emitter is imported only when it is used."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from calib.core.calibration import Calibration
from calib.core.errors import BadInput
from calib.core.names import did_you_mean
from calib.core.signature import EmitterSignature
from calib.core.tuning import Step
from calib.emit.checked import Checked
from calib.emit.emitted import Emitted

__all__ = ["Checked", "Emitted", "check_configs", "check_file", "emit", "signatures"]


def signatures() -> tuple[EmitterSignature, ...]:
    from calib.emit.accelsim import tables as accelsim
    from calib.emit.gem5 import tables as gem5

    return (gem5.signature(), accelsim.signature())


def emit(
    emitter: str,
    calibration: Calibration,
    what_ifs: Mapping[str, float],
    options: Mapping[str, str | int | float | bool],
    steps: Sequence[Step] = (),
) -> Emitted:
    """`what_ifs` replace parameters, in the signature's units. `options` are the simulator's own.

    A tuning's `steps` come between the two.
    """
    if emitter == "accelsim":
        from calib.emit.accelsim import system as accelsim

        return accelsim.emit(calibration, what_ifs, options, steps)
    if emitter != "gem5":
        known = [signature.name for signature in signatures()]
        raise BadInput(f"there is no emitter '{emitter}'", did_you_mean(emitter, known))
    from calib.emit.gem5.script import render
    from calib.emit.gem5.system import configure

    system = configure(calibration, what_ifs, options, steps)
    settings = {name: str(setting.value) for name, setting in system.settings.items()}
    return Emitted({"system.py": render(system)}, system.warnings, settings=settings)


def check_configs(paths: Sequence[Path], named: bool) -> Iterator[Checked]:
    """Accel-Sim's files, which are checked together: those that a user `named`, or those of one folder."""
    from calib.emit.accelsim import readback

    return readback.check_configs(paths, named)


def check_file(path: Path) -> list[str] | None:
    """The faults of an emitted file, found without running it. None when no emitter writes its kind."""
    if path.suffix != ".py":
        return None
    from calib.emit.gem5.readback import check_script

    try:
        return check_script(path.read_bytes())
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
