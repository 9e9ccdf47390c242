import json

import pytest

import calib
from calib.backends.cpu import measuring, sampling
from calib.backends.cpu.host import host_arch
from calib.counters.metrics import CYCLES, INSTRUCTIONS
from calib.output_check.files import check_outputs

MUL = "measure mul: cycles {{ method latency(op = mul_i64) {} }}\n"
NEAR_AND_FAR = """
measure near: cycles { method chase(footprint = 8 KiB) }
measure far: cycles { method chase(footprint = near / 1 cycles * 32 KiB) }
derive gap: cycles = far - near
"""
OTHER_ARCH = "aarch64" if host_arch() == "x86_64" else "x86_64"


def statuses(built):
    return {name: held["status"] for name, held in built.parameters.items()}


def test_a_build_measures_derives_and_leaves_valid_evidence(host):
    built = host.build(
        NEAR_AND_FAR + "assume clock = 2 GHz\nderive t: ns = far / clock\ncheck near < far\nemit gem5()"
    )
    assert built.status == 0
    assert {name: held["value"] for name, held in built.parameters.items()} == {
        "near": 4,
        "far": 14,
        "gap": 10,
        "clock": 2000,
        "t": 7,
    }
    gap, far = built.parameters["gap"], built.parameters["far"]
    assert gap["interval"][0] < 10 < gap["interval"][1]
    assert far["stages"]["consistency"]["verdict"] == "pass"
    files = [far["attempts"][0][kind] for kind in ("source", "listing", "raw")]
    assert all((host.out / "t" / path).stat().st_size for path in (*files, "report.html", "gem5/system.py"))
    assert [each for each in check_outputs([host.out]) if each.faults] == []


def test_a_failed_stage_tries_each_variant_and_then_gives_no_number(host):
    built = host.build(MUL.format("range 5 .. 9") + "derive twice: cycles = 2 * mul")
    mul = built.parameters["mul"]
    assert (built.status, mul["status"], mul["value"], mul["observed"]) == (1, "rejected", None, 3)
    assert "amend mul" in mul["remedy"]
    assert len({attempt["source"] for attempt in mul["attempts"]}) == 3
    assert (built.parameters["twice"]["status"], built.parameters["twice"]["value"]) == ("not_run", None)


def test_an_optional_rejection_warns_unless_the_build_is_strict(host):
    spec = MUL.format("range 5 .. 9  optional")
    lenient, strict = host.build(spec), host.build(spec, "--strict")
    assert (lenient.status, strict.status) == (0, 1)
    assert "warning: mul was rejected" in lenient.stderr


def test_optional_retries_stop_when_their_time_is_spent(host, monkeypatch):
    monkeypatch.setattr(sampling, "EXTRA_S", 0)
    mul = host.build(MUL.format("range 5 .. 9  optional")).parameters["mul"]
    assert len(mul["attempts"]) == 1
    assert "no time for another try" in mul["reason"]


def test_a_failed_check_rejects_the_measurements_behind_it_and_nothing_else(host):
    built = host.build(NEAR_AND_FAR + MUL.format("") + "check gap < 1 cycles")
    assert built.status == 1
    assert statuses(built) == {"near": "rejected", "far": "rejected", "gap": "not_run", "mul": "measured"}


def test_a_measurement_built_on_a_value_that_a_check_rejects_loses_its_value(host):
    assert statuses(host.build(NEAR_AND_FAR + "check near > 9 cycles"))["far"] == "not_run"


def test_a_rate_over_the_issue_width_is_rejected(host):
    built = host.build(
        "assume issue_width = 1 op/cycle\nmeasure adds: op/cycle { method throughput(op = add_i64) }"
    )
    assert "more than the core can issue" in built.parameters["adds"]["reason"]


def test_a_range_can_read_another_parameter(host):
    built = host.build(MUL.format("range near .. 9") + NEAR_AND_FAR)
    assert built.parameters["mul"]["stages"]["range"]["reason"] == "3 cycles is outside 4 .. 9 cycles"


def test_expect_code_holds_the_loop_to_the_opcode(host):
    built = host.build(MUL.format('expect code "pdep"'))
    assert built.parameters["mul"]["stages"]["code"]["verdict"] == "fail"
    assert not host.visits


def test_an_unchanged_rebuild_runs_nothing_and_changes_nothing_even_for_a_rejection(host):
    spec = MUL.format("range 5 .. 9") + NEAR_AND_FAR
    host.build(spec)
    before = (host.visits.total(), (host.out / "t/calibration.json").read_bytes())
    assert host.build(spec).status == 1
    assert (host.visits.total(), (host.out / "t/calibration.json").read_bytes()) == before
    host.build(spec, "--force")
    assert host.visits.total() == 2 * before[0]


def test_an_edit_measures_again_only_what_it_touches(host):
    host.build(MUL.format("") + NEAR_AND_FAR)
    host.visits.clear()
    host.build(MUL.format("range 1 .. 9") + NEAR_AND_FAR)
    assert set(host.visits) == {"latency_mul_i64_61"}


def test_only_adds_what_its_matches_depend_on_and_keeps_earlier_results(host):
    spec = MUL.format("") + NEAR_AND_FAR
    assert statuses(host.build(spec, "--only", "f*")) == {
        "mul": "not_run",
        "near": "measured",
        "far": "measured",
        "gap": "derived",
    }
    assert "not_run" not in statuses(host.build(spec, "--only", "mul", "--force")).values()


@pytest.mark.parametrize(
    ("flags", "hint"), [(("--only", "mull"), "did you mean 'mul'"), (("--target", "x"), "it has t")]
)
def test_a_selection_of_nothing_is_bad_input(host, flags, hint):
    built = host.build(MUL.format(""), *flags)
    assert built.status == 2
    assert hint in built.stderr


def test_no_run_proves_the_code_and_gives_no_value(host):
    built = host.build(NEAR_AND_FAR + "emit gem5()", "--no-run")
    assert (built.status, set(statuses(built).values()), host.visits.total()) == (0, {"not_run"}, 0)
    assert [verdict["verdict"] for verdict in built.parameters["far"]["stages"].values()] == ["pass"] + [
        "skipped"
    ] * 4
    assert not (host.out / "t/gem5").exists()


def test_results_from_before_a_neighbour_left_are_measured_again(host):
    host.probe_rate = lambda name: 50 if host.visits["chase"] > 8 else 25
    built = host.build(MUL.format("") + NEAR_AND_FAR)
    assert statuses(built)["mul"] == "measured"
    assert built.parameters["mul"]["attempts"][0]["samples_disturbed"] == 8 * 6


def test_a_buffer_past_the_memory_budget_is_not_run_and_not_cached(host, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(measuring, "memory_budget", lambda: 1000)
        built = host.build(NEAR_AND_FAR)
    assert "quarter of the free memory" in built.parameters["near"]["reason"]
    assert (built.status, "error: near was not run" in built.stderr) == (1, True)
    assert statuses(host.build(NEAR_AND_FAR))["near"] == "measured"


def test_an_argument_that_comes_out_impossible_is_a_rejection(host):
    built = host.build(
        MUL.format("") + "measure x: cycles { method chase(footprint = mul / 1 cycles * 1 B) }"
    )
    assert (built.status, statuses(built)["x"]) == (1, "rejected")


def test_one_target_builds_the_values_that_it_reads_from_another(host):
    spec = f"target a = cpu() {{ {MUL.format('')} {NEAR_AND_FAR} }}\n"
    spec += "target t = cpu() { derive x: cycles = 2 * a.mul }"
    assert host.build(spec, "--target", "t").parameters["x"]["value"] == 6
    assert set(host.visits) == {"latency_mul_i64_61"}


def test_assumptions_and_loaded_results_need_no_compiler(host, monkeypatch):
    host.build(MUL.format(""))
    monkeypatch.setenv("CC", "no-such-compiler")
    spec = 'target s = load("out/t/calibration.json") { assume l2_size = 1 MB\n'
    spec += 'emit gem5(name = "big", l2_size = 16 MB) }'
    built = host.build(spec, target="s")
    assert (built.status, built.parameters["mul"]["value"], built.parameters["l2_size"]["value"]) == (
        0,
        3,
        1 << 20,
    )
    assert "16MiB" in (host.out / "s/gem5-big/system.py").read_text()
    assert (host.out / "s" / built.parameters["mul"]["attempts"][0]["raw"]).is_file()


def test_a_target_may_not_overwrite_the_file_that_it_loads(host):
    host.build(MUL.format(""))
    built = host.build('target t = load("out/t/calibration.json")')
    assert (built.status, built.parameters["mul"]["value"]) == (2, 3)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (f"target t = cpu(arch = {OTHER_ARCH})\n" + MUL.format(""), "--no-run"),
        ('measure x: cycles { method latency(describe = "bit deposit") }', "calib brief"),
    ],
)
def test_what_cannot_run_here_is_exit_3_with_its_position(host, spec, cause):
    built = host.build(spec)
    assert built.status == 3
    assert cause in built.stderr
    assert "spec.cal:" in built.stderr


def test_json_output_is_all_that_goes_to_standard_output(host):
    printed = json.loads(host.build(MUL.format(""), "--json").stdout)
    assert printed["targets"]["t"]["parameters"]["mul"]["value"] == 3


def test_the_python_api_builds_and_loads(host):
    host.build(MUL.format(""))  # the API has no synthetic host, so its timings come from the cache
    (host.out / "t/calibration.json").unlink()
    calibration = calib.calibrate(str(host.folder / "spec.cal"), host.out)["t"]
    assert calibration.parameters["mul"].value == 3
    assert calib.load(host.out / "t") == calibration


def test_nothing_is_judged_against_a_value_that_its_range_rejects(host):
    spec = (
        MUL.format("range near .. 9")
        + "measure near: cycles { method chase(footprint = 8 KiB)  known mul }\n"
    )
    built = host.build(spec + "check near < mul")
    assert statuses(built) == {"mul": "rejected", "near": "measured"}
    assert built.parameters["near"]["stages"]["consistency"]["verdict"] == "skipped"


def test_a_counters_bound_is_applied_anew_when_the_value_that_it_reads_changes(host):
    host.pmu = {"no_pmu": "", "counts": {CYCLES: 300, INSTRUCTIONS: 100}}
    spec = MUL.format("expect counter ipc < most")
    assert host.build(spec + "assume most = 1").parameters["mul"]["stages"]["counters"]["verdict"] == "pass"
    assert "ipc is 0.3333" in host.build(spec + "assume most = 0.1").parameters["mul"]["reason"]


def test_a_limit_that_a_loop_supplies_is_part_of_what_is_cached(host):
    spec = "for most in [{}] {{\n".format
    assert host.build(spec(9) + MUL.format("range 1 .. most") + "}").status == 0
    assert host.build(spec(2) + MUL.format("range 1 .. most") + "}").status == 1


@pytest.mark.parametrize(("spec", "flags"), [(MUL.format(""), ["--no-run"]), ("assume clock = 1 GHz", [])])
def test_measured_values_that_a_later_build_lacks_are_kept_with_their_evidence(host, spec, flags):
    host.build(MUL.format("") + "emit gem5()")
    built = host.build(spec, *flags)
    (backup,) = (host.out / "t").glob("earlier-*")
    mul = calib.load(backup).parameters["mul"]
    assert (built.status, mul.value, (backup / mul.attempts[0].raw).is_file()) == (0, 3, True)
    assert str(backup) in built.stderr
    assert "gem5 is from an earlier build" in built.stderr


def test_arguments_that_clash_are_a_rejection_and_not_quietly_changed(host):
    built = host.build("measure x: cycles { method strided_access(footprint = 4 KiB, stride = 1 MiB) }")
    assert "more than a quarter of the footprint" in built.parameters["x"]["reason"]
