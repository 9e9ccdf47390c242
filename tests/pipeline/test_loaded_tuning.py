"""A synthetic tuning, on its way through targets that load each other."""

import pytest

import calib
from calib.core.tuning import Step, Tuning, tuning_text


@pytest.fixture
def build(tmp_path):
    def built(line):
        (tmp_path / "spec.cal").write_text(line)
        (calibration,) = calib.calibrate(tmp_path / "spec.cal", out=tmp_path).values()
        return calibration

    built("target a = cpu(arch = x86_64) { assume l2_latency = 14 cycles }")
    return built


def tune(folder, mshrs):
    steps = (Step("l2.mshrs", "", str(mshrs), "fitted"),)
    tuning = Tuning("gem5", "synthetic", "", "0", {"l2_latency": 14}, steps, ())
    (folder / "tuning.json").write_text(tuning_text(tuning))


def test_a_tuning_follows_a_chain_of_loads_and_so_does_its_replacement(build, tmp_path):
    for mshrs in (37, 41):
        tune(tmp_path / "a", mshrs)
        build('target b = load("a")')
        build('target c = load("b") { emit gem5() }')
        assert f"mshrs = {mshrs}  # fitted" in (tmp_path / "c/gem5/system.py").read_text()
    (tmp_path / "a/tuning.json").unlink()
    build('target b = load("a")')
    assert "tuning" not in build('target c = load("b") { emit gem5() }').provenance


def test_a_tuning_that_stops_on_the_way_is_warned_of(build, tmp_path):
    tune(tmp_path / "a", 37)
    build('target b = load("a") { assume l2_latency = 20 cycles }')
    assert "other values of l2_latency" in str(build('target c = load("b") { emit gem5() }').warnings)
    build('target b = load("a") { emit gem5() }')
    (tmp_path / "b/loaded-tuning.json").unlink()
    assert "no tuning.json beside it" in str(build('target c = load("b") { emit gem5() }').warnings)
