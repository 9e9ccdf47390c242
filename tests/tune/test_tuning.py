"""`calib tune`, and what later builds do with its result, on a synthetic simulator."""

import json

import pytest
from click.testing import CliRunner

from calib.cli import main


def test_the_simulators_own_offset_is_measured_and_taken_off(synthetic):
    assert synthetic.calib("tune").status == 0
    assert synthetic.option("L2Cache", "data_latency").startswith(
        "data_latency = 6  # tuned until l2_latency"
    )
    probe = next(each for each in synthetic.tuning["probes"] if each["name"] == "l2_latency")
    assert (probe["target"], probe["untuned"], probe["tuned"], probe["reach"]) == (14, 17, 14, "within")
    assert [step["option"] for step in synthetic.tuning["steps"]] == ["l2.data_latency"]
    assert (synthetic.tuning["format"], synthetic.tuning["simulator"]) == (1, "a synthetic simulator")
    assert CliRunner().invoke(main, ["validate", str(synthetic.out)]).stdout.count("tuning.json: ok") == 1


def test_a_value_out_of_reach_is_listed_with_the_nearest_and_does_not_fail(synthetic):
    ran = synthetic.calib("tune")
    probe = next(each for each in synthetic.tuning["probes"] if each["name"] == "l1d_latency")
    assert (ran.status, probe["reach"], probe["tuned"], probe["error"]) == (0, "out_of_reach", 5, 1.5)
    for text in (ran.stdout, (synthetic.out / "chip/report.html").read_text()):
        assert "Out of reach" in text and "+150.0%" in text


def test_a_later_build_applies_the_tuning_with_no_simulator(synthetic, monkeypatch):
    synthetic.calib("tune")
    (synthetic.out / "chip/gem5/system.py").unlink()
    monkeypatch.setenv("CALIB_GEM5", "no such program")
    assert synthetic.calib("build").status == 0
    assert "= 6  # tuned" in synthetic.option("L2Cache", "data_latency")


def test_a_tuning_is_not_applied_once_an_input_has_changed(synthetic):
    synthetic.calib("tune")
    synthetic.spec.write_text(synthetic.spec.read_text().replace("14 cycles", "20 cycles"))
    ran = synthetic.calib("build")
    assert ran.status == 0 and "was for other values of l2_latency" in ran.stderr
    assert "= 15  # l2_latency 20" in synthetic.option("L2Cache", "data_latency")
    assert 'id="tuning"' not in (synthetic.out / "chip/report.html").read_text()


def test_a_what_if_gets_the_same_correction_and_a_raw_option_is_left_as_written(synthetic):
    more = (
        'emit gem5(name = "slow", l2_latency = 30 cycles)\nemit gem5(name = "raw", "l2.data_latency" = 30)\n'
    )
    synthetic.spec.write_text(synthetic.spec.read_text() + more)
    synthetic.calib("tune")
    assert "= 22  # tuned" in synthetic.option("L2Cache", "data_latency", "chip/gem5-slow")
    assert "= 30  # what-if" in synthetic.option("L2Cache", "data_latency", "chip/gem5-raw")


def test_a_target_that_loads_a_tuned_one_is_tuned_too(synthetic):
    synthetic.calib("tune")
    synthetic.spec.write_text('target saved = load("out/chip") { emit gem5(l2_size = 4 MB) }')
    assert synthetic.calib("build").status == 0
    assert "= 6  # tuned" in synthetic.option("L2Cache", "data_latency", "saved/gem5")


def test_a_crash_fails_the_tuning_and_keeps_the_earlier_one(synthetic):
    synthetic.calib("tune")
    earlier, synthetic.crash = synthetic.tuning, "gem5 crashed; its last words: panic"
    ran = synthetic.calib("tune")
    assert (ran.status, synthetic.tuning) == (1, earlier) and "its last words: panic" in ran.stderr


@pytest.mark.parametrize("text", ["{", '{"format": 99}', '{"format": 1}'])
def test_a_tuning_that_cannot_be_read_is_warned_of_and_never_lost(synthetic, text):
    synthetic.calib("build")
    (synthetic.out / "chip/tuning.json").write_text(text)
    assert "the files are not tuned" in synthetic.calib("build").stderr
    synthetic.calib("tune")
    assert next(synthetic.out.glob("chip/earlier-*/tuning.json")).read_text() == text


def test_the_check_fails_once_the_simulator_has_moved(synthetic):
    synthetic.calib("tune")
    before = {path: path.stat().st_mtime_ns for path in synthetic.out.rglob("*")}
    assert synthetic.calib("tune", "--check").status == 0
    synthetic.l2_path += 2
    ran = synthetic.calib("tune", "--check")
    assert ran.status == 1 and "l2_latency reads 16 cycles; it was 14" in ran.stdout
    assert (
        len(json.loads(synthetic.calib("tune", "--check", "--json").stdout)["targets"]["chip"]["moved"]) == 1
    )
    assert {path: path.stat().st_mtime_ns for path in synthetic.out.rglob("*")} == before


def test_a_missing_simulator_is_found_before_anything_is_measured(synthetic, monkeypatch):
    monkeypatch.setenv("CALIB_GEM5", "no such program")
    ran = synthetic.calib("tune")
    assert ran.status == 3 and "gem5.org" in ran.stderr and not synthetic.out.exists()


def test_bad_requests_name_their_cause(synthetic, tmp_path):
    (tmp_path / "mine.c").write_text("int main(void) {}")
    ran = synthetic.calib("tune", "--program", str(tmp_path / "mine.c"))
    assert ran.status == 2 and "is not this machine's CPU" in ran.stderr
    ran = synthetic.calib("tune", "--check")
    assert ran.status == 2 and "tuning.json" in ran.stderr
    synthetic.spec.write_text("target chip = cpu()\nassume clock = 3 GHz")
    ran = synthetic.calib("tune")
    assert ran.status == 2 and "nothing to tune" in ran.stderr
