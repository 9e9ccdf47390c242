"""Keeps the developer's surroundings, such as a model or an AWS account, out of the tests."""

import os
import signal

import pytest

from calib.places.local import place
from calib.toolchain.compiler import Compiler

# A shell starts a background job with Ctrl-C ignored, and the builds that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


# No test depends on a timing, so none waits for another's turn on the machine, or spaces its visits.
os.environ["CALIB_LOCK"] = ""
place.SHORTEST_BATCH_S = 0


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


@pytest.fixture(scope="session", autouse=True)
def compile_once():
    """Many tests compile the same harness and the same few benchmarks."""
    really_run, made = Compiler.run, {}

    def run(compiler, arguments, folder):
        if not {"harness.o", "harness/launch.c"} & set(arguments):
            return really_run(compiler, arguments, folder)
        output = folder / arguments[arguments.index("-o") + 1]
        inputs = [*(folder / word for word in arguments), *sorted(folder.glob("harness/*.[ch]"))]
        texts = [path.read_bytes() for path in inputs if path != output and path.is_file()]
        key = (compiler.command, *arguments, hash(tuple(texts)))
        if key not in made:
            really_run(compiler, arguments, folder)
            made[key] = output.read_bytes()
        output.write_bytes(made[key])
        return output.chmod(0o755)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Compiler, "run", run)
        yield
