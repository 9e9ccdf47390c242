"""What `on gem5(...)` and `on accelsim(...)` share: their arguments, and the simulator's runner."""

from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from calib.build.cache import Cache
from calib.core.errors import BadInput, MissingTool
from calib.core.names import did_you_mean
from calib.runners.simulator import KINDS, TIME_LIMIT_S, Runner, Simulator, find_simulator
from calib.spec import Target

ARGUMENTS = ("config", "time_limit", "blind")
SECONDS = {"": 1, "s": 1, "min": 60, "h": 3600}


@dataclass(frozen=True)
class Simulated:
    """With no `config`, the simulator's kind has a stock one. A `blind` run is not told the settings."""

    runner: Runner
    config: Path | None = None
    blind: bool = False


def is_simulated(target: Target) -> bool:
    return target.place is not None and target.place.name in KINDS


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
    except MissingTool as error:
        raise MissingTool(f"{target.position}: {error.cause}", error.remedy) from error


def simulated_place(target: Target, cache: Cache, force: bool, run: bool) -> Simulated:
    assert target.place
    options, where = target.place.options, f"{target.position}: {target.place.name}"
    for key in options.keys() - set(ARGUMENTS):
        advice = did_you_mean(key, ARGUMENTS) or f"it takes {', '.join(ARGUMENTS)}"
        raise BadInput(f"{where} has no argument '{key}'", advice)
    written, blind = options.get("config"), options.get("blind", False)
    if not isinstance(blind, bool):
        raise BadInput(f"{where}: blind is true or false")
    if not isinstance(written, str | None):
        raise BadInput(f"{where}: config is a path, in quotes")
    limit_s = _seconds(str(options.get("time_limit", TIME_LIMIT_S)), where)
    try:
        simulator = simulator_of(target)
    except MissingTool:
        if run:
            raise
        simulator = Simulator(target.place.name, "", "")  # proving code needs none
    runner = Runner(simulator, cache.simulations, limit_s)
    runner.reuse = not force
    return Simulated(runner, None if written is None else _found(written, target, where), blind)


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


def _seconds(text: str, where: str) -> float:
    number, _, unit = text.partition(" ")
    try:
        seconds = float(number) * SECONDS[unit]
    except (ValueError, KeyError):
        seconds = 0
    if not 0 < seconds < 1e7:
        raise BadInput(f"{where}: time_limit is a time, such as 600 s, and not {text}")
    return seconds
