"""What `on gem5(...)` and `on accelsim(...)` share: their arguments, and the simulator's runner."""

from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from calib.core.checked_spec import Target
from calib.core.errors import BadInput, MissingTool
from calib.pipeline.cache import Cache
from calib.places.simulated.runner import TIME_LIMIT_S, Runner, Simulator, find_simulator


@dataclass(frozen=True)
class Simulated:
    """With no `config`, the simulator's kind has a stock one. A `blind` run is not told the settings."""

    runner: Runner
    config: Path | None = None
    blind: bool = False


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


def simulator_of(target: Target) -> Simulator:
    assert target.place
    try:
        return find_simulator(target.place.name)
    except (BadInput, MissingTool) as error:
        raise type(error)(f"{target.position}: {error.cause}", error.remedy) from error


def simulated_place(target: Target, cache: Cache, force: bool, run: bool) -> Simulated:
    assert target.place
    options, where = target.place.options, f"{target.position}: {target.place.name}"
    written, limit_s = options.get("config"), options.get("time_limit", TIME_LIMIT_S)
    assert isinstance(written, str | None) and isinstance(limit_s, int)
    try:
        simulator = simulator_of(target)
    except MissingTool:
        if run:
            raise
        simulator = Simulator(target.place.name, "", "")  # proving code needs none
    runner = Runner(simulator, cache.simulations, limit_s)
    runner.reuse = not force
    return Simulated(
        runner, None if written is None else _found(written, target, where), bool(options.get("blind"))
    )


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
