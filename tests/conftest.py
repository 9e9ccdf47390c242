"""No test may reach a model that the developer has configured."""

import os

import pytest


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "CALIB_MODEL"))]:
        monkeypatch.delenv(name)
