"""Writes a first spec and a make fragment. The fragment finds its own folder, so both are plain copies."""

from collections.abc import Iterator
from pathlib import Path

from calib.core.errors import BadInput

TEMPLATES = Path(__file__).with_name("templates")
SPEC, FRAGMENT = "calib.cal", "calib.mk"
GPU_SPEC, ACCELSIM_MARKS = "calib-gpu.cal", ("gpu-simulator", "trace-driven")


def write_starter(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was written: one that is already there is kept."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is not a folder", "name the folder that the spec should go in")
    folder.mkdir(parents=True, exist_ok=True)
    is_accelsim = any((folder / mark).is_dir() for mark in ACCELSIM_MARKS)
    for name, template in ((SPEC, GPU_SPEC if is_accelsim else SPEC), (FRAGMENT, FRAGMENT)):
        yield folder / name, _create(folder / name, (TEMPLATES / template).read_bytes())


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
