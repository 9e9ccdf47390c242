"""A simulated target beside other targets and commands. A synthetic script stands in for gem5."""

import json
import shlex
import subprocess

import pytest
from click.testing import CliRunner

from calib.cli import main

CORES = "measure cores { method reported(fact = core_count) }"
CHIP = "target chip = cpu() {\n assume l2_latency = 14 cycles\n emit gem5()\n}\n"
MODEL = f'target model = cpu() on gem5(config = "out/chip/gem5") {{ {CORES} }}\n'


@pytest.fixture
def calib(tmp_path, monkeypatch):
    """The stand-in leaves the last script that it was given in seen.py."""
    gem5 = tmp_path / "gem5"
    seen = shlex.quote(str(tmp_path / "seen.py"))
    gem5.write_text(f"#!/bin/sh\ncp system.py {seen}; mkdir m5out; echo {{}} >m5out/config.json\n")
    gem5.chmod(0o755)
    monkeypatch.setenv("CALIB_GEM5", str(gem5))
    monkeypatch.chdir(tmp_path)

    def run(text, command, *flags, out="out"):
        (tmp_path / "spec.cal").write_text(text)
        return CliRunner().invoke(main, [command, "spec.cal", "--out", out, *flags], catch_exceptions=False)

    return run


def test_it_runs_the_files_that_this_build_emits_and_not_the_last_ones(calib, tmp_path):
    for latency in ("14", "30"):
        assert calib(CHIP.replace("14", latency) + MODEL, "build").exit_code == 0
        assert f"l2_latency {latency} cycles" in (tmp_path / "seen.py").read_text()


def test_files_that_would_be_emitted_after_it_are_refused(calib):
    result = calib(MODEL + CHIP, "build")
    assert result.exit_code == 2 and "'chip' would emit after it" in result.stderr


def test_a_missing_simulator_stops_a_build_at_once_and_does_not_stop_a_proof(calib, tmp_path, monkeypatch):
    monkeypatch.setenv("CALIB_GEM5", "no such program")
    assert calib(CHIP + MODEL, "build").exit_code == 3 and not (tmp_path / "out").exists()
    text = "target model = cpu() on gem5()\nmeasure add: cycles { method latency(op = add_i64) }"
    result = calib(text, "build", "--no-run", "--json")
    stages = json.loads(result.stdout)["targets"]["model"]["parameters"]["add"]["stages"]
    assert (result.exit_code, stages["code"]["verdict"]) == (0, "pass")


def test_a_pack_leaves_it_out_so_that_hardware_is_never_shown_as_the_simulator(calib, tmp_path):
    text = f"target host = cpu()\ntarget model = cpu() on gem5()\n{CORES}"
    result = calib(text, "pack", out="pack")
    assert result.stdout == "packed host in pack\n" and "'model' is left out" in result.stderr
    assert calib(text, "pack", "--target", "model", out="other").exit_code == 2
    subprocess.run(["make", "-C", "pack", "run"], check=True, capture_output=True)
    assert calib(text, "build", "--from", "pack").exit_code == 0
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["host"]
    result = calib(text, "build", "--from", "pack", "--target", "model")
    assert result.exit_code == 2 and "'model' is simulated" in result.stderr
