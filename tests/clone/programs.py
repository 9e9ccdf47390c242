"""Builds the small programs beside the tests."""

import shutil
import subprocess
from pathlib import Path

import pytest

from calib.clone.tracer.records import Options

needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="there is no valgrind")
# The exact counts are the same, and it takes far less time.
SPARSE = Options(full=1 << 16, window=20_000)


def built(name, folder):
    """Static, since Valgrind starts such a program much sooner."""
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.run(["cc", "-O1", "-w", "-static", "-pthread", source, "-o", folder / name], check=True)
    return str(folder / name)
