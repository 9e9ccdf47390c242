"""What a benchmark can see and do. Shell scripts stand in for the benchmarks."""

import pytest

from calib.core.protocols.place import Process
from calib.places.local.confinement import sandbox
from calib.places.local.process import LocalHost, RunFailed


def run_confined(binary, memory_bytes=0):
    return LocalHost().run(Process(binary, [], memory_bytes, confined=True))


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "synthetic-key")
    monkeypatch.setenv("OTHER", "inherited")

    def write(text):
        path = tmp_path / "a folder" / "benchmark"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    return write


def test_no_benchmark_sees_a_key_and_a_filled_one_sees_no_environment(script):
    binary = script('echo "[$OPENAI_API_KEY][$OTHER]"')
    assert (LocalHost().run(Process(binary, [])), run_confined(binary)) == ("[][inherited]", "[][]")


@pytest.mark.parametrize("with_sandbox", [True, False])
def test_a_filled_one_has_limits_and_its_crash_is_named(script, monkeypatch, with_sandbox):
    if not with_sandbox:
        monkeypatch.setattr("calib.places.local.process.sandbox", lambda folder: [])
    limits = run_confined(script("ulimit -v; ulimit -t; ulimit -f"), 1 << 20)
    assert limits.split() == [str(257 << 10), "16", "0"]
    with pytest.raises(RunFailed, match="crashed: Illegal instruction"):
        run_confined(script("kill -ILL $$"))


def test_under_bubblewrap_it_can_change_nothing(script, tmp_path):
    if not sandbox(tmp_path):
        pytest.skip("bubblewrap is not installed, or may not run here")
    binary = script("/bin/mkdir made || echo refused")
    assert run_confined(binary) == "refused" and not (binary.parent / "made").exists()
