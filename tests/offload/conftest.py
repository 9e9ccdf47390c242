import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.backends.cpu import sampling
from calib.backends.cpu.host import describe_host, host_arch
from calib.cli import main
from calib.core.errors import MissingTool
from calib.offload import steps
from calib.offload.builder import Builder
from calib.offload.c_file import CFile
from calib.offload.compare import candidates
from calib.offload.driver import BUFFER
from calib.offload.find import cases
from calib.offload.find.matching import find_matches
from calib.offload.findings import Time
from calib.offload.measure import energy, timing
from calib.offload.project import read_sources
from calib.toolchain.compiler import find_compiler
from tests.agent.conftest import endpoint

__all__ = ["endpoint"]
SAMPLES = Path(__file__).with_name("samples")
CRC = """#include <stddef.h>
#include <stdint.h>

/* The checksum. */
uint32_t check(const uint8_t *data, size_t size)
{
    uint32_t crc = ~0u;
    size_t at;
    for (at = 0; at < 8 * size; at++)
        crc = crc >> 1 ^ ((crc ^ data[at / 8] >> at % 8) & 1) * 0x82F63B78;
    return ~crc;
}
"""


def plain_machine(*more):
    """This one, but with one implementation for most entries, since each is compiled twice."""
    machine = describe_host()
    features = machine.features & {"sse4_2", "popcnt", "avx2", "crc32", "asimddp", *more}
    return replace(machine, features=features, facts={})


class SyntheticStopwatch(timing.Stopwatch):
    """Runs nothing. The first library in a batch is the original, which takes 10 ns for each byte."""

    def __init__(self, *_, new_ns=lambda row, size: 50 + size):
        self.machine, self._new_ns = plain_machine(), new_ns

    def renew_patience(self):
        pass

    def times(self, wanted):
        found = {}
        for library, row in wanted:
            size = max(each.size for each in row.case if each.kind == BUFFER)
            ns = 10 * size if library == wanted[0][0] else self._new_ns(row, size)
            found[library, row] = Time(ns, (0.99 * ns, 1.01 * ns), ns)
        return found


@pytest.fixture
def untimed(monkeypatch):
    monkeypatch.setattr(steps, "Stopwatch", SyntheticStopwatch)
    monkeypatch.setattr(energy, "packages", list)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, whose name is not plain. Offload spends less time there than it does for users."""
    (folder := tmp_path / "my projéct").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("C_INCLUDE_PATH", str(SAMPLES / "short_headers"))
    monkeypatch.setattr(candidates, "RANDOM_MS", 20)
    monkeypatch.setattr(cases, "HUGE", 1 << 21)
    monkeypatch.setattr(timing, "PATIENCE_S", 0)
    monkeypatch.setattr(steps, "describe_host", plain_machine)
    for name in (
        "WAITING_S",
        "WAITING_PER_BATCH_S",
        "WAITING_TO_MAKE_UP_S",
        "MAKE_UP_VISITS",
    ):
        monkeypatch.setattr(sampling, name, 0)
    return folder


@pytest.fixture
def all_intrinsics(project, monkeypatch):
    monkeypatch.delenv("C_INCLUDE_PATH")


@pytest.fixture(scope="session")
def builder(tmp_path_factory):
    """Shared, so that the driver is compiled once."""
    return Builder(tmp_path_factory.mktemp("scratch"), find_compiler(host_arch()))


@pytest.fixture
def c_file(project, builder):
    """Saves a text as code.c, and reads it. `others` are the project's other files."""

    def read(text, *others):
        (project / "code.c").write_bytes(text.encode())
        sources = read_sources([project / "code.c", *others], "", None)
        return CFile(sources[0], sources, builder)

    return read


def sample(name):
    return (SAMPLES / name).read_text()


def found_in(file):
    """The matches, the reasons for the unhandled functions, and the names of those that were called."""
    return find_matches(file, file.own_functions)


def offload(*words, out="out"):
    result = CliRunner().invoke(main, ["offload", *words, "--out", out], catch_exceptions=False)
    record = Path(out, "offload.json")
    return result, json.loads(record.read_text()) if record.is_file() else None


def compiler_for(arch):
    try:
        return find_compiler(arch)
    except MissingTool as missing:
        pytest.skip(missing.cause)


def shell(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"it needs {', '.join(programs)}")
