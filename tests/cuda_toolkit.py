"""NVIDIA's compiler, for the tests that need it."""

import pytest

from calib.backends.cuda.toolchain.toolkit import find_toolkit
from calib.core.errors import MissingTool


def toolkit_or_skip():
    try:
        return find_toolkit()
    except MissingTool as missing:
        pytest.skip(missing.cause)
