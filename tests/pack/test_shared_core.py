"""A real run on Zen 4, whose other thread was busy throughout. It read a 4-cycle load as 4.26."""

import shutil
from pathlib import Path

import calib
from tests.formats.samples import SAMPLES


def test_a_neighbour_that_never_leaves_is_seen_on_a_core_that_fuses_no_ops(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("zen4-shared-core.tar.xz"), tmp_path)
    found = calib.calibrate(SAMPLES / "cpu.cal", tmp_path / "out", raw=tmp_path / "raw")["host"].parameters
    for name in ("l1d_latency", "mul_i64_latency"):
        assert found[name].status == "rejected" and "a neighbour" in found[name].reason
