"""Every number here is synthetic."""

import json
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from calib.cli import main
from calib.core.calibration import Attempt, Calibration, CheckResult, Curve, Parameter, Status, TargetIdentity
from calib.core.calibration_file import calibration_text
from calib.core.resources import data_folder
from calib.core.verdict import STAGES, Verdict
from calib.simulators import emit

PASSED = {stage: Verdict.ok("synthetic") for stage in STAGES}
TRY = Attempt("only", PASSED, samples=(4, 4.1), curve=Curve("x", "B", "y", "ns", ((1, 2),)))
CALIBRATION = Calibration(
    TargetIdentity("host", "cpu", "x86_64"),
    {"device": "synthetic", "driver": None},
    {
        "near": Parameter("measured", 4, "cycles", (3.9, 4.1), PASSED, attempts=(TRY,)),
        "far": Parameter("rejected", None, "cycles", reason="too noisy", observed=9),
        "ways": Parameter("assumed", 8, ""),
    },
    (CheckResult("near < 5", Verdict.ok("it is")),),
)
POINT = {"point": [0], "trips": 10, "correct": True, "samples": [[1, 2, 3, 4, 5, 6]]}
RULERS = {
    "chain_adds": 9,
    "probe_nops": 9,
    "probe_slack": 0.04,
    "timer_overhead_ns": 20.0,
    "timer_step_ns": 1,
}
VISIT = json.dumps(
    {"format": 1, "core": 0, **RULERS, "no_pmu": "", "huge_bytes": 0, "waited_ns": 0, "points": [POINT]}
)
FILE, RAW, SCRIPT = Path("host/calibration.json"), Path("host/raw/k.jsonl"), Path("host/gem5/system.py")
SCRIPT_TEXT = emit("gem5", CALIBRATION, {}, {}).files["system.py"]
ABSENT = object()


def validate(*arguments):
    return CliRunner().invoke(main, ["validate", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(autouse=True)
def built(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    private = Path("host/.cache/raw/half.jsonl")
    for path, text in {
        FILE: calibration_text(CALIBRATION),
        RAW: f"{VISIT}\n" * 2,
        SCRIPT: SCRIPT_TEXT,
        private: "{",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def test_a_folder_stands_for_the_outputs_in_it():
    result = validate("host")
    assert (result.exit_code, result.stdout) == (0, f"{FILE}: ok\n{SCRIPT}: ok\n{RAW}: ok\n")


@pytest.mark.parametrize(
    ("where", "value", "fault"),
    [
        ("parameters.far.value", 9, "has a null value, but this is 9"),
        ("parameters.far.reason", ABSENT, "gives its reason"),
        ("parameters.far.reason", "", "gives its reason"),
        ("parameters.far.interval", [1, 2], "has no interval"),
        ("parameters.ways.value", None, "lacks a value"),
        ("parameters.ways.value", True, "true is not of type"),
        ("parameters.ways.status", "guessed", '"guessed" is not one of'),
        ("parameters.ways.unit", ABSENT, "'unit' is a required property"),
        ("parameters.near.interval", None, "a measured parameter has an interval"),
        ("parameters.near.interval", ABSENT, "a measured parameter has an interval"),
        ("parameters.near.interval", [4.1, 3.9], "runs backwards"),
        ("parameters.near.interval", [4], "too short"),
        ("parameters.near.value", 5, "5 is outside its interval, 3.9 .. 4.1"),
        ("parameters.near.value", "4", "is not of type"),
        ("parameters.near.value", float("nan"), "NaN is not a finite number"),
        ("parameters.near.value", 10**400, "is not a finite number"),
        ("parameters.near.stages.range", ABSENT, "all five stages, but 'range'"),
        ("parameters.near.stages.code.verdict", "fail", "has no failed stage"),
        ("parameters.near.stages.code.verdict", "fine", '"fine" is not one of'),
        ("parameters.near", 4, "4 is not of type 'object'"),
        ("parameters", [], "is not of type 'object'"),
        ("provenance", ABSENT, "'provenance' is a required property"),
        ("format", 2, "knows format 1, but this is 2"),
    ],
    ids=lambda value: str(value)[:30] if value is not ABSENT else "absent",
)
def test_each_broken_rule_is_one_named_fault(where, value, fault):
    document = holder = json.loads(FILE.read_text())
    *parents, key = where.split(".")
    for parent in parents:
        holder = holder[parent]
    holder[key] = value
    if value is ABSENT:
        del holder[key]
    FILE.write_text(json.dumps(document))
    result = validate(FILE)
    (line,) = result.stdout.splitlines()
    assert result.exit_code == 1 and fault in line


def test_all_faults_come_in_one_run_with_their_places():
    FILE.write_text(
        FILE.read_text().replace('"value": 4', '"value": 5').replace('"value": 8', '"value": null')
    )
    document = json.loads(validate(FILE, "--json").stdout)
    places = {fault.split(":")[0] for fault in document["files"][0]["faults"]}
    assert not document["valid"] and places == {"parameters.near.value", "parameters.ways.value"}


@pytest.mark.parametrize(
    ("path", "old", "new", "fault"),
    [
        (FILE, '"far"', '"ways"', "the key 'ways' is given 2 times"),
        (FILE, "\n}", "", "it is not JSON"),
        (RAW, f"\n{VISIT}", f"\n{VISIT[:50]}", "line 2: not a visit's output"),
        (RAW, "[1, 2,", '["1", 2,', "line 1: "),
        (RAW, f"{VISIT}\n", "", "it holds no visits"),
        (SCRIPT, "def make_memory", "def other", "make_memory() is missing"),
    ],
    ids=["repeated key", "cut file", "cut line", "text for a time", "empty", "script"],
)
def test_a_damaged_file_is_a_fault(path, old, new, fault):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    result = validate("host")
    assert result.exit_code == 1 and f"{path}: {fault}" in result.stdout


@pytest.mark.parametrize(
    ("name", "text"), [("a.txt", "x"), ("a.json", "{}"), ("b.json", "{"), ("a.py", "x = 1")]
)
def test_a_file_of_another_kind_is_bad_input(name, text):
    Path(name).write_text(text)
    result = validate(name)
    assert result.exit_code == 2 and f"{name}: it is not" in result.stderr


def test_a_missing_file_or_an_empty_folder_is_bad_input_and_the_rest_are_still_checked():
    Path("empty").mkdir()
    result = validate("gone.json", "empty", FILE)
    assert (result.exit_code, result.stdout) == (2, f"{FILE}: ok\n")
    assert "gone.json: cannot read it" in result.stderr and "empty: nothing in it" in result.stderr


def test_the_schema_is_well_formed_and_describes_every_field_of_the_records():
    schema = json.loads((data_folder("emitters") / "calibration" / "schema.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    parts = schema["$defs"]
    records = {
        "parameter": Parameter,
        "attempt": Attempt,
        "curve": Curve,
        "check": CheckResult,
        "verdict": Verdict,
    }
    for name, record in records.items():
        assert set(parts[name]["properties"]) == {field.name for field in fields(record)}
    assert set(schema["properties"]) == {"format", *(field.name for field in fields(Calibration))}
    assert parts["parameter"]["properties"]["status"]["enum"] == list(get_args(Status))
