"""A wheel has every file that the package reads, and nothing else."""

import shutil
import subprocess
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
FOLDERS = ("calib", "grammars", "isa", "emitters")


def test_the_wheel_holds_the_sources_and_their_data_and_no_more():
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("only git knows which files are the project's")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *FOLDERS]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    sources = {name for name in names if (ROOT / name).is_file()}
    shipped = {file.distribution_path for file in WheelBuilder(str(ROOT)).recurse_included_files()}
    assert shipped == {name if name.startswith("calib/") else f"calib/data/{name}" for name in sources}
