"""What this machine can do, and how to get the rest."""

from pathlib import Path

from calib.core.errors import MissingTool
from calib.core.protocols.measuring import Ability, diagnoses
from calib.core.protocols.simulation import runnable, running
from calib.pipeline.catalogue import read_spec
from calib.places.local.confinement import sandbox
from calib.places.simulated.runner import find_simulator


def diagnose() -> list[Ability]:
    of_devices = [ability for backend in diagnoses() for ability in backend.abilities(read_spec)]
    return [*of_devices, *map(_simulator, runnable()), _sandbox()]


def _sandbox() -> Ability:
    if sandbox(Path()):
        return Ability("sandbox", True, "filled code runs under bubblewrap")
    return Ability(
        "sandbox", False, "filled code has limits, and no sandbox", "install bubblewrap, and let it run"
    )


def _simulator(name: str) -> Ability:
    title = running(name).EXECUTABLE.title
    try:
        return Ability(title, True, find_simulator(name).executable)
    except MissingTool as error:
        return Ability(title, False, f"not found; `calib tune` and `on {name}(...)` need it", error.remedy)
