"""`calib build --from`, on the results of a real `make run` whose timings are replaced by synthetic ones."""

import json
import shutil

import pytest

from calib.backends.cpu import measuring
from calib.places.recorded.checksum import cksum
from tests.pack.conftest import usual_cycles
from tests.pack.far import SPEC, reseal


def test_the_results_are_the_far_machines_and_need_no_compiler(brought_back, monkeypatch):
    record = brought_back.raw / "far/pack-run.txt"
    kept = [line for line in record.read_text().splitlines() if not line.startswith(("date", "kernel"))]
    record.write_text("\n".join([*kept, "date 2020-02-02T02:02:02+00:00", "kernel 0.0-far"]))
    reseal(brought_back.raw / "far")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(measuring, "host_arch", lambda: "another")
    built = brought_back.conclude()
    said = built.document["provenance"]
    assert (built.status, built.parameters["first"]["value"], built.parameters["multiply"]["value"]) == (
        0,
        48 << 10,
        3,
    )
    assert (said["device"], said["compiler"], said["kernel"]) == ('Made-up "Far" CPU', "farcc 1.0", "0.0-far")
    assert (said["date"], said["packed_from"]["spec_sha256"]) == (
        "2020-02-02T02:02:02+00:00",
        said["spec_sha256"],
    )
    assert built.document["target"]["arch"] != "another"
    assert not (brought_back.out / "far/.cache").exists()


def test_the_packs_own_folder_concludes_with_its_real_samples(brought_back, packed, run_calib):
    multiply = brought_back.conclude(raw=packed).parameters["multiply"]
    assert multiply["stages"]["code"]["verdict"] == "pass"
    assert multiply["attempts"][0]["samples_taken"] >= 8
    assert "<one_chain>:" in (packed / "raw/far/latency_mul_i64_61.lst").read_text()
    assert run_calib("validate", brought_back.out / "far/calibration.json").exit_code == 0


def test_what_the_far_machine_cannot_run_costs_only_itself(brought_back):
    parameters = brought_back.conclude().parameters
    for name, status, reason in [
        ("huge", "not_run", "it needs 1024 MiB, and a quarter of the free memory was 64 MiB"),
        ("lacking", "unsupported", "add_fp64x8"),
        ("crashing", "rejected", "crashed: Aborted"),
        ("hanging", "rejected", "hung"),
        ("uncompiled", "rejected", "does not compile: error: no such instruction"),
    ]:
        assert (parameters[name]["status"], parameters[name]["value"]) == (status, None)
        assert reason in parameters[name]["reason"]
    assert parameters["multiply"]["status"] == "measured"


def test_a_dependent_argument_is_met_exactly_or_moved_with_a_note(brought_back):
    parameters = brought_back.conclude().parameters
    assert (parameters["beyond"]["value"], parameters["beyond"]["origin"]) == (
        14,
        "chase(footprint = 3 * first)",
    )
    moved = "at footprint = 131,072 B, the nearest packed point to footprint = 140,800 B"
    assert parameters["off_grid"]["origin"] == f"chase(footprint = last / 8) {moved}"
    assert f"measured {moved}" in parameters["off_grid"]["attempts"][-1]["notes"]


def test_a_near_point_that_fits_in_another_cache_gives_no_value(brought_back):
    across = brought_back.conclude().parameters["across"]
    assert (across["status"], across["value"]) == ("not_run", None)
    assert "no point near enough" in across["reason"]


def test_a_failed_variant_gives_way_to_a_recorded_one(brought_back):
    brought_back.retime(lambda name, point: 50 * 61 if name.endswith("_61") else usual_cycles(name, point))
    multiply = brought_back.conclude().parameters["multiply"]
    assert [each["observed"] for each in multiply["attempts"]] == [50, 3]
    assert multiply["value"] == 3


def test_the_binary_that_ran_is_the_one_that_is_proved(brought_back):
    for length in (61, 251, 509):
        other = 61 if length > 61 else 251
        shutil.copy(
            brought_back.raw / f"far/latency_mul_i64_{other}.elf", brought_back.folder / f"{length}.elf"
        )
    for length in (61, 251, 509):
        shutil.copy(
            brought_back.folder / f"{length}.elf", brought_back.raw / f"far/latency_mul_i64_{length}.elf"
        )
    reseal(brought_back.raw / "far")
    built = brought_back.conclude()
    assert (built.status, built.parameters["multiply"]["stages"]["code"]["verdict"]) == (1, "fail")
    assert "not 509" in built.parameters["multiply"]["reason"]


def test_limits_checks_derives_and_assumptions_may_change(brought_back):
    edited = SPEC.replace("range 1 .. 10", "range 1 .. 2").replace("3 * first", "3*first")
    edited = edited.replace("measure hanging: cycles  { method mispredict()  optional }", "")
    edited += '# more\nassume hanging = 9 cycles from "a guide"\n'
    edited += "derive twice: cycles = 2 * beyond\ncheck twice > beyond\n"
    built = brought_back.conclude(spec=edited)
    assert (built.parameters["multiply"]["status"], built.parameters["twice"]["value"]) == ("rejected", 28)
    assert (
        built.document["provenance"]["spec_sha256"]
        != built.document["provenance"]["packed_from"]["spec_sha256"]
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("op = mul_i64", "op = add_i64", "was packed as latency(op = mul_i64)"),
        ("3 * first", "4 * first", "was packed as chase(footprint = 3 * first)"),
        ("range 1 .. 10", "expect counter ipc > 0", "has other counters"),
        ("measure multiply", "measure product", "they lack product"),
        ("measure huge", "# measure huge", "they measure huge"),
        ("target far", "target near", "for target 'far', which it lacks"),
        ("cpu()", "cpu()\ntarget second = cpu()", "nothing for target 'second'"),
        ("cpu()", "cpu(core = 0)", "was cpu(), and is now cpu(core = 0)"),
    ],
)
def test_another_specs_results_are_refused(brought_back, old, new, cause):
    built = brought_back.conclude(spec=SPEC.replace(old, new))
    assert built.status == 2
    assert "another spec" in built.stderr and cause in built.stderr
    assert not brought_back.out.exists()


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def replacing(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new, 1))


def drop_first_line(path):
    path.write_text(path.read_text().partition("\n")[2])


def resealed(damage):
    return lambda path: (damage(path), reseal(path.parent))


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("far/latency_mul_i64_61.*.jsonl", halve, "is cut short: it has"),
        ("far/latency_mul_i64_61.*.jsonl", replacing(b"1000", b"2000"), "was altered after the run"),
        ("far/chase.lst", replacing(b"chase", b"cheat"), "was altered after the run"),
        ("far/chase.elf", lambda path: path.unlink(), "chase.elf is missing"),
        ("far/pack-checksums.txt", lambda path: path.unlink(), "is incomplete"),
        ("far/pack-checksums.txt", halve, "cut short or altered"),
        ("far/pack-checksums.txt", drop_first_line, "cut short or altered"),
        ("far", shutil.rmtree, "the run of 'far' is missing"),
        ("far", lambda path: path.rename(path.with_name("far.unfinished.node.1")), "was interrupted"),
        ("pack.json", halve, "damaged or cut short"),
        ("pack.json", lambda path: path.unlink(), "it has no pack.json"),
        ("pack.json", replacing(b'"format": 1', b'"format": 2'), "has format 2"),
        ("pack.json", replacing(b"spec.cal", b"else.cal"), "altered, or from another pack"),
        ("far/pack-sources.txt", resealed(drop_first_line), "was run with an altered targets/far/"),
        (
            "far/machine.txt",
            resealed(replacing(b"\ncore ", b"\ncore x")),
            "machine.txt in the raw results is damaged",
        ),
        ("far/latency_mul_i64_61.*.jsonl", resealed(replacing(b"[[", b"[")), "in the raw results is damaged"),
    ],
)
def test_results_that_are_not_whole_are_refused_and_nothing_is_lost(brought_back, file, damage, cause):
    (brought_back.out / "far").mkdir(parents=True)
    (brought_back.out / "far/calibration.json").write_text('{"earlier": 1}')
    damage(next(brought_back.raw.glob(file)))
    built = brought_back.conclude()
    assert (built.status, built.document) == (2, {"earlier": 1})
    assert cause in built.stderr


def test_a_benchmark_that_this_calib_has_replaced_costs_only_itself(brought_back, monkeypatch):
    monkeypatch.setattr("calib.backends.cpu.methods.instruction.CHAIN_LENGTHS", (63, 251, 509))
    built = brought_back.conclude()
    assert (built.status, built.parameters["multiply"]["status"]) == (1, "not_run")
    assert built.parameters["beyond"]["value"] == 14


def test_a_measure_that_the_library_has_dropped_is_passed_over(brought_back):
    manifest = brought_back.raw / "pack.json"
    before, document = cksum(manifest.read_bytes()), json.loads(manifest.read_bytes())
    measures = document["targets"]["far"]["measures"]
    measures["dropped"] = {**measures["multiply"], "from_library": True}
    manifest.write_text(json.dumps(document))
    resealed(replacing(before.encode(), cksum(manifest.read_bytes()).encode()))(
        brought_back.raw / "far/pack-run.txt"
    )
    assert brought_back.conclude().parameters["multiply"]["value"] == 3


def test_only_concludes_what_it_names(brought_back):
    parameters = brought_back.conclude("--only", "beyond").parameters
    assert (parameters["beyond"]["status"], parameters["multiply"]["status"]) == ("measured", "not_run")


def test_no_run_is_refused(brought_back):
    assert brought_back.conclude("--no-run").status == 2


def test_another_runs_values_are_kept_and_the_same_runs_are_not_copied(brought_back):
    first = brought_back.conclude().document
    assert brought_back.conclude().document == first
    assert not list(brought_back.out.glob("far/earlier-*"))
    live = {**first, "provenance": {"date": "2021-01-01T00:00:00+00:00", "device": "another"}}
    (brought_back.out / "far/calibration.json").write_text(json.dumps(live))
    assert "from another run" in brought_back.conclude().stderr
    assert json.loads(next(brought_back.out.glob("far/earlier-*/calibration.json")).read_text()) == live
