"""Opens the place of a target that is `on` a simulator."""

from dataclasses import replace
from os.path import realpath
from pathlib import Path
from typing import Any

from calib.core.checked_spec import Target
from calib.core.errors import BadInput, MissingTool
from calib.core.protocols.language import arch_of
from calib.core.protocols.place import Place, Workspace
from calib.core.protocols.simulation import running


def is_simulated(target: Target) -> bool:
    return target.place is not None and not target.is_remote


def emits_config(writer: Target, simulated: Target, out: Path) -> bool:
    """Whether a build of `writer` rewrites what `simulated` runs on."""
    written = simulated.place.options.get("config") if simulated.place else None
    if not isinstance(written, str) or "\0" in written:
        return False
    return any(
        Path(realpath(path)).is_relative_to(realpath(out / writer.name / line.folder))
        for path in _candidates(written, simulated)
        for line in writer.emits
    )


def require_simulator(target: Target) -> None:
    from calib.places.simulated.runner import find_simulator

    assert target.place
    try:
        find_simulator(target.place.name)
    except (BadInput, MissingTool) as error:
        raise type(error)(f"{target.position}: {error.cause}", error.remedy) from error


def simulated_place(target: Target, workspace: Workspace) -> Place[Any]:
    from calib.places.simulated.place import SimulatedPlace

    assert target.place
    options = target.place.options
    written, limit_s = options.get("config"), options.get("time_limit", workspace.simulation_limit_s)
    assert isinstance(written, str | None) and isinstance(limit_s, int | float)
    if workspace.runs:
        require_simulator(target)
    limited = replace(workspace, simulation_limit_s=limit_s)
    systems = running(target.place.name).systems(target, arch_of(target), limited)
    config = None if written is None else _found(written, target, f"{target.position}: {target.place.name}")
    return SimulatedPlace(systems.configured(config, bool(options.get("blind"))), workspace)


def _candidates(written: str, target: Target) -> tuple[Path, Path]:
    """Relative to the spec, or else to the current folder."""
    return Path(target.position.file).parent / written, Path(written)


def _found(written: str, target: Target, where: str) -> Path:
    for path in _candidates(written, target):
        try:
            if path.exists():
                return path.absolute()
        except (OSError, ValueError):
            break
    raise BadInput(f"{where}: there is no configuration at {written}", "build the target that emits it first")
