"""Keeps the developer's surroundings, such as a model or an AWS account, out of the tests."""

import os
import signal

import pytest

# A shell starts a background job with Ctrl-C ignored, and the builds that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


# No test depends on a timing, so none waits for another's turn on the machine.
os.environ["CALIB_LOCK"] = ""


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "CALIB_MODEL"))]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_cloud(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
