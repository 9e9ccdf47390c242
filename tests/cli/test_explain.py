"""Every number here is synthetic."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.core.calibration import Attempt, Calibration, Curve, Parameter, TargetIdentity
from calib.core.calibration_file import calibration_text
from calib.core.verdict import STAGES, Verdict

PASSED = {stage: Verdict.ok(f"its {stage} is sound") for stage in STAGES}
FAILED = {**PASSED, "code": Verdict.fail("a load was hoisted", "try another compiler")}
TRY = Attempt(
    "long", PASSED, "16 loads", "benchmarks/k.c", "benchmarks/k.lst", observed=4, samples=(3.9, 4, 4.2)
)
NEAR = Parameter(
    "measured", 4, "cycles", (3.9, 4.1), PASSED, "chase()", attempts=(Attempt("short", FAILED), TRY)
)
LISTING = Path("outputs/host/benchmarks/k.lst")


def save(target="host", **parameters):
    folder = Path("outputs", target)
    (folder / "benchmarks").mkdir(parents=True, exist_ok=True)
    calibration = Calibration(TargetIdentity(target, "cpu", "x86_64"), {"device": "synthetic"}, parameters)
    (folder / "calibration.json").write_text(calibration_text(calibration), encoding="utf-8")


def explain(*arguments):
    return CliRunner().invoke(main, ["explain", *arguments], catch_exceptions=False)


def words(result):
    return " ".join(result.stdout.split())


@pytest.fixture(autouse=True)
def built(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(l1d_latency=NEAR, l2_latency=NEAR)
    LISTING.write_text("kernel:\n  0x0  mov rax, [rax]\n")


def test_it_gives_the_verdicts_claim_tries_samples_listing_and_paths():
    text = words(explain("l1d_latency"))
    assert text.startswith("l1d_latency = 4 cycles [3.9 .. 4.1] measured")
    assert all(f"{stage} pass its {stage} is sound" in text for stage in STAGES)
    assert "try 1 of 2 variant short code fail a load was hoisted remedy: try another compiler" in text
    assert "try 2 of 2, which decided variant long claim 16 loads" in text
    assert "3 samples shown: least 3.9 cycles, median 4 cycles, most 4.2 cycles" in text
    assert f"source benchmarks/k.c (the file is gone) listing {LISTING}" in text
    assert "proved listing kernel: 0x0 mov rax, [rax]" in text


@pytest.mark.parametrize(
    "arguments",
    [
        "l1d_latency outputs/host/calibration.json",
        "outputs/host/calibration.json l1d_latency",
        "outputs/host l1d_latency",
        "outputs l1d_latency",
        "host.l1d_latency",
        "l1d_latency --out outputs --target host",
    ],
)
def test_the_calibration_may_be_named_in_many_ways(arguments):
    assert words(explain(*arguments.split())).startswith("l1d_latency = 4 cycles")


def test_a_file_named_like_the_parameter_does_not_confuse_it():
    Path("l1d_latency").touch()
    assert explain("outputs/host", "l1d_latency").exit_code == 0


def test_among_several_targets_one_must_be_chosen():
    save("big", l1d_latency=Parameter("assumed", 5, "cycles"))
    result = explain("l1d_latency")
    assert result.exit_code == 2 and "big, host" in result.stderr and "--target" in result.stderr
    assert words(explain("big.l1d_latency")).startswith("l1d_latency = 5 cycles assumed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("l1d_latncy", "did you mean 'l1d_latency'?"),
        ("latency", "names that contain it: l1d_latency, l2_latency"),
        ("hots.l1d_latency", "did you mean 'host'?"),
        ("big.l1d_latency outputs/host", "is for the target 'host', not 'big'"),
        ("host.l1d_latency --target big", "that --target names"),
        ("l1d_latency nowhere", "nowhere does not exist"),
        ("gone/calibration.json l1d_latency", "gone/calibration.json does not exist"),
        ("outputs/host", "no parameter is named"),
        ("l1d_latency outputs/host/benchmarks", "there is no calibration.json"),
        ("l1d_latency outputs --out outputs", "give one of them"),
    ],
)
def test_a_mistake_is_bad_input_with_its_cause(arguments, message):
    result = explain(*arguments.split())
    assert result.exit_code == 2 and message in result.stderr


def test_a_rejection_is_not_shown_as_a_value_nor_its_listing_as_proved():
    curve = Curve("footprint", "B", "latency", "cycles", ((4096, 4), (65536, 14)))
    tries = (replace(TRY, stages=FAILED, curve=curve),)
    save(far=Parameter("rejected", None, "B", stages=FAILED, reason="hoisted", observed=2048, attempts=tries))
    text = words(explain("far"))
    assert text.startswith("far has no value rejected")
    assert "2 KiB, which is not a result" in text and "64 KiB 14 cycles" in text
    assert "listing, not proved" in text and "proved listing" not in text


def test_a_long_listing_is_cut_to_its_first_kernel():
    LISTING.write_text("\n".join(f"kernel_{at}:\n  0x0  nop\n" for at in range(100)))
    text = words(explain("l1d_latency"))
    assert text.endswith(f"kernel_0: 0x0 nop ... and 99 more kernels in {LISTING}")


def test_a_listing_outside_the_targets_folder_is_not_read():
    Path("notes.txt").write_text("not evidence")
    save(near=replace(NEAR, attempts=(replace(TRY, listing="../../notes.txt"),)))
    result = explain("near")
    assert result.exit_code == 0 and "not evidence" not in result.stdout


def test_control_characters_are_spelled_out():
    LISTING.write_text("nop\x1b[2J\n")
    save(near=replace(NEAR, origin="a\x07b"))
    text = explain("near").stdout
    assert r"nop\x1b[2J" in text and r"a\x07b" in text


def test_json_gives_the_record_and_where_its_files_are():
    document = json.loads(explain("l1d_latency", "--json").stdout)
    assert (document["name"], document["value"], document["interval"]) == ("l1d_latency", 4, [3.9, 4.1])
    assert document["attempts"][1]["samples"] == [3.9, 4, 4.2]
    assert document["files"] == {"benchmarks/k.c": None, "benchmarks/k.lst": str(LISTING)}
