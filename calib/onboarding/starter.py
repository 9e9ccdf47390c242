"""Writes a first spec and a make fragment. The fragment finds its own folder, so both are plain copies."""

from collections.abc import Iterator
from pathlib import Path

from calib import simulators
from calib.core.errors import BadInput
from calib.simulators.data import folder_of

TEMPLATES = Path(__file__).with_name("templates")
SPEC, FRAGMENT = "calib.cal", "calib.mk"


def write_starter(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was written: one that is already there is kept."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is not a folder", "name the folder that the spec should go in")
    folder.mkdir(parents=True, exist_ok=True)
    for name, template in ((SPEC, _first_spec(folder)), (FRAGMENT, TEMPLATES / FRAGMENT)):
        yield folder / name, _create(folder / name, template.read_bytes())


def _first_spec(folder: Path) -> Path:
    """In a simulator's source tree, that simulator's own, if it has one."""
    simulator = simulators.owner_of(folder)
    own = folder_of(simulator) / "starter.cal" if simulator else None
    return own if own and own.is_file() else TEMPLATES / SPEC


def _create(path: Path, data: bytes) -> bool:
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(data)
    except OSError as error:
        # The next run would take half a file for the user's own, and keep it.
        path.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error
    return True
