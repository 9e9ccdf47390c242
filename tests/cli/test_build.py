"""The commands as a user runs them, on this machine. Timings may be rejected here, but never malformed."""

import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from calib.backends.cpu import diagnosis
from calib.backends.cpu.host import describe_host
from calib.onboarding.diagnosis import diagnose

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def calib(*arguments, cwd=None, **environment):
    command = [sys.executable, "-m", "calib", *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env={**os.environ, **environment}, capture_output=True, text=True, check=False
    )


def test_the_custom_example_builds_into_a_folder_with_spaces_and_accents(tmp_path):
    out = tmp_path / "mes résultats $HOME"
    done = calib("build", EXAMPLES / "custom.cal", "--out", out)
    parameters = json.loads((out / "host/calibration.json").read_text())["parameters"]
    timed = [parameters[name] for name in ("multiply", "adds", "near", "far")]
    assert [each["stages"]["code"]["verdict"] for each in timed] == ["pass"] * 4
    assert done.returncode == any(each["status"] != "measured" for each in timed)
    assert calib("validate", out).returncode == 0


@pytest.mark.parametrize("example", ["host", "custom", "new-instruction"])
def test_the_examples_check(example):
    done = calib("check", EXAMPLES / f"{example}.cal")
    assert (done.returncode, done.stderr) == (0, "")


def test_the_library_defines_every_fixed_name_and_covers_every_instruction():
    from calib.isas.tables import operations

    fixed = """
        clock issue_width rob_size load_queue_size store_queue_size branch_mispredict_penalty
        cache_line_size l1d_size l1d_ways l1d_latency l1d_bandwidth l1i_size l2_size l2_ways l2_latency
        l2_bandwidth l3_size l3_ways l3_latency dram_latency dram_bandwidth stream_triad_bandwidth
        peak_fp64_flops core_count dram_size l3_shared_by dram_bandwidth_all_cores
        stream_triad_bandwidth_all_cores peak_fp64_flops_all_cores"""
    wanted = {*fixed.split(), *(f"{op}_{kind}" for op in operations() for kind in ("latency", "throughput"))}
    assert wanted <= set(
        json.loads(calib("check", EXAMPLES / "host.cal", "--json").stdout)["targets"]["host"]
    )


def test_each_part_of_the_library_can_be_used_alone(tmp_path):
    from calib.backends.cpu.language import libraries
    from calib.pipeline.catalogue import read_spec

    for part in (libraries() / "cpu").glob("*.cal"):
        (tmp_path / "spec.cal").write_text(f"use cpu.{part.stem}\ntarget t = cpu()")
        assert read_spec(tmp_path / "spec.cal").targets[0].definitions


@pytest.mark.parametrize("command", ["check", "build"])
def test_a_typo_is_exit_2_with_a_position_and_the_nearest_name(tmp_path, command):
    (tmp_path / "spec.cal").write_text("target t = cpu()\nmeasure x: cycles { method latency(op = mul_i46) }")
    done = calib(command, "spec.cal", cwd=tmp_path)
    assert (done.returncode, done.stderr.startswith("spec.cal:2:41: error:")) == (2, True)
    assert "mul_i64" in done.stderr


def test_doctor_names_what_is_missing_and_how_to_get_it():
    done = calib("doctor", "--json", CC="no-such-compiler")
    compiler = next(each for each in json.loads(done.stdout) if each["name"] == "C compiler")
    assert (done.returncode, compiler["present"], "install gcc" in compiler["remedy"]) == (3, False, True)
    assert [each["present"] for each in json.loads(done.stdout) if each["name"] == "tracer"] == [False]


def test_doctor_asks_the_harness_about_counters_and_pages():
    done = calib("doctor", "--json")
    assert done.returncode == 0
    assert {"counters", "huge pages", "quiet core"} <= {each["name"] for each in json.loads(done.stdout)}


@pytest.mark.parametrize(
    ("core", "said"),
    [
        ("Zen 3", "; Zen 3, with published values"),
        ("Neoverse N2", "; Neoverse N2, with no published values"),
        ("", "; no published values"),
    ],
)
def test_doctor_promises_published_values_only_for_a_core_that_has_some(monkeypatch, core, said):
    monkeypatch.setattr(
        diagnosis, "describe_host", lambda: replace(describe_host(), device="", microarchitecture=core)
    )
    monkeypatch.setenv("CC", "no-such-compiler")
    assert said in diagnose()[0].detail


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("simcalib-*.whl"))).extractall(tmp_path / "site")
    here = {"cwd": tmp_path, "PYTHONPATH": str(tmp_path / "site")}
    (tmp_path / "assumed.cal").write_text("target t = cpu()\nassume clock = 3 GHz\nemit gem5()")
    where = subprocess.check_output(
        [sys.executable, "-c", "import calib; print(calib.__file__)"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": here["PYTHONPATH"]},
    )
    assert where.decode().startswith(str(tmp_path / "site"))
    for needed in ("templates/macros/riscv64.h", "tracer/tool/tracer.h", "profilers/ruler.c"):
        assert (tmp_path / "site/calib/clone" / needed).exists()
    assert calib("init", **here).returncode == 0
    assert calib("build", "calib.cal", "--no-run", "--only", "l2_size", **here).returncode == 0
    assert calib("build", "assumed.cal", **here).returncode == 0
    assert calib("validate", "outputs", **here).returncode == 0
