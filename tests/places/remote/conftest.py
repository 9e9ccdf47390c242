"""Builds whose jobs really run, on servers that the tests start."""

import json
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.core.progress import Progress
from calib.pipeline.build import build
from calib.pipeline.catalogue import read_spec
from calib.pipeline.options import Options
from calib.pipeline.remote import job, stage
from tests.places.remote import servers

# It needs a compiler and a run, and no timing.
CORES = "measure cores { method reported(fact = core_count) }"


@dataclass
class Project:
    """The user's folder. Jobs have their folders in `far`."""

    folder: Path

    @property
    def far(self):
        return self.folder / "far 'away' $(touch x) %j"

    @property
    def out(self):
        return self.folder / "out"

    def write(self, targets, measures=CORES):
        (self.folder / "spec.cal").write_text(f"{targets}\n{measures}")
        return ["build", str(self.folder / "spec.cal"), "--out", str(self.out)]

    def build(self, targets, *flags, measures=CORES):
        return CliRunner().invoke(main, [*self.write(targets, measures), *flags], catch_exceptions=False)

    def interrupt(self, targets, once, **options):
        """A build that gets Ctrl-C `once` that holds."""
        before, deadline = set(threading.enumerate()), time.monotonic() + 60

        class Impatient(Progress):
            def show(self, rows):
                assert time.monotonic() < deadline
                if once():
                    raise KeyboardInterrupt

        spec = read_spec(Path(self.write(targets)[1]))
        with pytest.raises(KeyboardInterrupt):
            list(build(spec, Options(self.out, **options), Impatient()))
        for thread in set(threading.enumerate()) - before:
            thread.join(60)

    def signal(self, targets, once, with_signal, flags=()):
        """A build in a process of its own, which is stopped `once` that holds."""
        started = subprocess.Popen(
            [sys.executable, "-m", "calib", *self.write(targets), *flags], stderr=subprocess.DEVNULL
        )
        try:
            servers.wait_until(once, "the job to start")
        finally:
            started.send_signal(with_signal)
        return started.wait(30)

    def result(self, target):
        file = self.out / target / "calibration.json"
        return json.loads(file.read_text()) if file.exists() else None

    def gate(self):
        """Set-up lines that note each start, and then wait until `open` is called."""
        return f'["echo >>{self.folder}/starts", "until [ -e {self.folder}/open ]; do sleep 0.1; done"]'

    def open(self):
        (self.folder / "open").touch()

    def starts(self):
        return len((self.folder / "starts").read_text()) if (self.folder / "starts").exists() else 0


@pytest.fixture(scope="session")
def compiler(tmp_path_factory):
    return shutil.copy(Path(__file__).with_name("cc-once"), tmp_path_factory.mktemp("compiled"))


@pytest.fixture
def project(tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    monkeypatch.setattr(job, "PAUSES_S", (0.01,) * 3)
    monkeypatch.setattr(job, "LONGEST_WAIT_S", 0.5)
    monkeypatch.setattr(stage, "REDRAW_S", 0.05)
    made = Project(tmp_path)
    yield made
    made.open()


@pytest.fixture(scope="session")
def ssh_config(tmp_path_factory, compiler):
    if not servers.program("sshd"):
        pytest.skip("there is no sshd")
    with servers.sshd(tmp_path_factory.mktemp("sshd"), f"CC={compiler}") as config:
        yield config
