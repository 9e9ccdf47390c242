"""Turns a calibration into a simulator's files.

Each folder here is an emitter. Its `tables` says what it reads, and its `system`, which is imported only when
it is used, writes the files.
"""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from calib.core.calibration import Calibration
from calib.core.discovery import parts_of
from calib.core.errors import BadInput
from calib.core.names import did_you_mean
from calib.core.signature import EmitterSignature
from calib.core.tuning import Step
from calib.simulators.checked import Checked
from calib.simulators.emitted import Emitted
from calib.simulators.wanted import Wanted

__all__ = ["Checked", "Emitted", "check_configs", "check_file", "emit", "names", "parameters", "signatures"]


def names() -> list[str]:
    return parts_of(__name__, folders=True)


def signatures() -> tuple[EmitterSignature, ...]:
    return tuple(_part(name, "tables").signature() for name in names())


def parameters(emitter: str) -> Mapping[str, Wanted]:
    return dict(_part(emitter, "tables").parameters())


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
    emitted: Emitted = _part(emitter, "system").emit(calibration, what_ifs, options, steps)
    return emitted


def _part(emitter: str, module: str) -> ModuleType:
    if emitter not in names():
        raise BadInput(f"there is no emitter '{emitter}'", did_you_mean(emitter, names()))
    return import_module(f"{__name__}.{emitter}.{module}")


def check_configs(paths: Sequence[Path], named: bool) -> Iterator[Checked]:
    """Accel-Sim's files, which are checked together: those that a user `named`, or those of one folder."""
    from calib.simulators.accelsim import readback

    return readback.check_configs(paths, named)


def check_file(path: Path) -> list[str] | None:
    """The faults of an emitted file, found without running it. None when no emitter writes its kind."""
    if path.suffix != ".py":
        return None
    from calib.simulators.gem5.readback import check_script

    try:
        return check_script(path.read_bytes())
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
