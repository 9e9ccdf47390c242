"""The real runs of outputs/reference, with their evidence unpacked."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

REFERENCE = Path(__file__).parents[1] / "outputs/reference"
_scratch = TemporaryDirectory(prefix="calib-reference-")


@cache
def unpacked(run):
    folder = shutil.copytree(REFERENCE / run, Path(_scratch.name, run))
    shutil.unpack_archive(folder / "evidence.tar.xz", folder)
    (folder / "evidence.tar.xz").unlink()
    return folder
