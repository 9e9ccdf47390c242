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


def edit_tuning(synthetic, change):
    document = synthetic.tuning
    change(document)
    (synthetic.out / "chip/tuning.json").write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("14 cycles", "14 ns", "l2_latency"),
        ("x86_64", "aarch64", "arch"),
        ("emit", "assume plain_code_cost = 1 cycles\nemit", "plain_code_cost"),
    ],
)
def test_another_unit_or_architecture_or_a_new_target_value_ends_a_tuning(synthetic, old, new, named):
    synthetic.spec.write_text(synthetic.spec.read_text() + "assume clock = 3 GHz")
    synthetic.calib("tune")
    synthetic.spec.write_text(synthetic.spec.read_text().replace(old, new))
    assert f"was for other values of {named}" in synthetic.calib("build").stderr
    assert "tuned" not in synthetic.option("L2Cache", "data_latency")


def test_a_tuning_outlives_values_that_the_files_timing_does_not_follow(synthetic):
    text = synthetic.spec.read_text() + "assume clock = 3 GHz\n"
    synthetic.spec.write_text(text + "assume dram_size = 8 GB\nassume reported_clock = 2900 MHz")
    synthetic.calib("tune")
    synthetic.spec.write_text(text + "assume dram_size = 7 GB\nassume reported_clock = 2901 MHz")
    assert "not tuned" not in synthetic.calib("build").stderr
    assert "= 6  # tuned" in synthetic.option("L2Cache", "data_latency")


def test_a_latency_that_is_given_as_a_time_is_tuned_in_cycles(synthetic):
    synthetic.spec.write_text(synthetic.spec.read_text().replace("14 cycles", "7 ns\nassume clock = 2 GHz"))
    synthetic.calib("tune")
    assert "= 6  # tuned" in synthetic.option("L2Cache", "data_latency")


def test_an_option_whose_probe_is_out_of_reach_is_not_said_to_read_right(synthetic):
    synthetic.l2_path = 20
    synthetic.calib("tune")
    line = synthetic.option("L2Cache", "data_latency")
    assert "= 1  # tuned for l2_latency, but l2_latency is out of reach" in line and "reads right" not in line


def test_an_edited_step_is_applied_and_is_shown_as_edited_everywhere(synthetic):
    synthetic.calib("tune")
    edit_tuning(synthetic, lambda document: document["steps"][0].update(tuned="33"))
    assert "were edited" in synthetic.calib("build").stderr
    assert "= 33  # set by a tuning.json that was edited" in synthetic.option("L2Cache", "data_latency")
    assert "The steps were edited" in (synthetic.out / "chip/report.html").read_text()
    assert "it is kept as" in synthetic.calib("tune").stderr
    assert '"33"' in next(synthetic.out.glob("chip/earlier-*/tuning.json")).read_text()


@pytest.mark.parametrize("damage", [{"option": "l2.no_such"}, {"tuned": "soon"}])
def test_a_step_that_the_simulator_cannot_take_is_warned_of_and_tuning_again_mends_it(synthetic, damage):
    synthetic.calib("tune")
    edit_tuning(synthetic, lambda document: document["steps"][0].update(damage))
    ran = synthetic.calib("build")
    assert ran.status == 0 and "the files are not tuned: with the steps in" in ran.stderr
    assert synthetic.calib("tune", "--check").status == 2
    assert synthetic.calib("tune").status == 0
    assert "= 6  # tuned" in synthetic.option("L2Cache", "data_latency")


def test_a_correction_that_takes_a_what_if_past_the_simulators_limit_is_left_out(synthetic):
    synthetic.l2_path = 1
    synthetic.spec.write_text(
        synthetic.spec.read_text() + 'emit gem5(name = "far", l2_latency = 100005 cycles)'
    )
    ran = synthetic.calib("tune")
    assert (
        ran.status == 0 and "gem5-far: the simulator cannot take the tuning of l2.data_latency" in ran.stderr
    )
    assert "= 100000  # l2_latency" in synthetic.option("L2Cache", "data_latency", "chip/gem5-far")


def test_a_search_that_a_crash_cut_short_says_so(synthetic):
    synthetic.crash_when_tuned = "gem5 was stopped at its time limit"
    synthetic.calib("tune")
    probe = next(each for each in synthetic.tuning["probes"] if each["name"] == "l2_latency")
    assert probe["reach"] == "out_of_reach" and "time limit" in probe["reason"]


def test_a_tuning_with_no_probe_says_so_and_passes_no_check(synthetic):
    synthetic.spec.write_text("target chip = cpu(arch = x86_64)\nassume l2_size = 1 MB\nemit gem5()")
    assert "No probe was simulated" in synthetic.calib("tune").stdout
    ran = synthetic.calib("tune", "--check")
    assert ran.status == 2 and "no probe to check" in ran.stderr


def test_a_failure_in_a_target_that_emits_nothing_still_fails_the_command(synthetic):
    synthetic.spec.write_text(
        "target chip = cpu(arch = x86_64) { emit gem5() }\n"
        "target other = cpu() { check l2_latency < 3 cycles }\nassume l2_latency = 14 cycles"
    )
    ran = synthetic.calib("tune")
    assert ran.status == 1 and "`l2_latency < 3 cycles` failed" in ran.stderr


def test_a_program_cannot_be_both_fitted_and_held_out(synthetic, tmp_path):
    for name in ("a.c", "b.c"):
        (tmp_path / name).write_text("int main(void) {}")
    ran = synthetic.calib("tune", "--program", str(tmp_path / "a.c"), "--hold-out", str(tmp_path / "b.c"))
    assert ran.status == 2 and "b.c is the same program as" in ran.stderr


def test_a_card_of_no_named_architecture_is_asked_for_one(synthetic, monkeypatch):
    monkeypatch.setenv("CALIB_ACCELSIM", "true")
    synthetic.spec.write_text("target chip = cuda()\nassume l1_latency = 33 cycles\nemit accelsim()")
    ran = synthetic.calib("tune")
    assert ran.status == 2 and "'chip'" in ran.stderr and "cuda(arch = sm_90a)" in ran.stderr
