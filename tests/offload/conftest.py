import json
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.backends.cpu import sampling
from calib.backends.cpu.host import describe_host, host_arch
from calib.cli import main
from calib.offload.compare import candidates as trial
from calib.offload.driver import Driver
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


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, whose name is not plain."""
    (folder := tmp_path / "my projéct").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(trial, "RANDOM_MS", 100)
    monkeypatch.setattr("calib.places.local.place.SHORTEST_BATCH_S", 0)
    for name in (
        "WAITING_S",
        "WAITING_PER_BATCH_S",
        "WAITING_TO_MAKE_UP_S",
        "MAKE_UP_VISITS",
    ):
        monkeypatch.setattr(sampling, name, 0)
    return folder


def trial_of(folder, text=None, sample=None, others=(), machine=None):
    (folder / "scratch").mkdir(exist_ok=True)
    (folder / "code.c").write_bytes(text.encode() if text else (SAMPLES / sample).read_bytes())
    sources = read_sources([folder / "code.c", *others], "", None)
    driver = Driver(folder / "scratch", find_compiler(host_arch()), sources=sources)
    return trial.Trial(sources[0], driver, machine or describe_host())


def offload(*words, out="out"):
    result = CliRunner().invoke(main, ["offload", *words, "--out", out], catch_exceptions=False)
    record = Path(out, "offload.json")
    return result, json.loads(record.read_text()) if record.is_file() else None


def shell(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"it needs {', '.join(programs)}")
