"""NVIDIA's compiler, for the tests that need it."""

import pytest

from calib.core.errors import MissingTool
from calib.toolchain.cuda import find_toolkit


def toolkit_or_skip():
    try:
        return find_toolkit()
    except MissingTool as missing:
        pytest.skip(missing.cause)
