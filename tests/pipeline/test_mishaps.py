"""Whatever goes wrong, earlier results stay whole and the next build goes on from them."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from calib.core.protocols.place import Process
from calib.places.local.process import Hung, LocalHost, RunFailed

MUL = "measure mul: cycles { method latency(op = mul_i64) }\n"
NEAR = "measure near: cycles { method chase(footprint = 8 KiB) }\n"


def published(out):
    files = (path for path in out.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not {".cache", ".lock"} & set(path.parts)}


def fail_at(host, benchmark, visit, error):
    def before_visit(name):
        if name == benchmark and host.visits[name] == visit:
            host.before_visit = lambda name: None
            raise error

    host.before_visit = before_visit


def test_ctrl_c_keeps_earlier_results_and_the_visits_made_so_far(host):
    host.build(MUL)
    before = published(host.out)
    fail_at(host, "chase", 4, KeyboardInterrupt())
    assert host.build(MUL + NEAR).status == 130
    assert published(host.out) == before
    assert host.build(MUL + NEAR).parameters["near"]["value"] == 4
    assert host.visits == {"latency_mul_i64_61": 8, "chase": 8}


def test_a_crash_costs_one_parameter_and_is_tried_again_by_the_next_build(host):
    fail_at(host, "chase", 2, RunFailed("the benchmark crashed: Segmentation fault"))
    built = host.build(MUL + NEAR)
    assert (built.status, built.parameters["mul"]["value"]) == (1, 3)
    assert "Segmentation fault" in built.parameters["near"]["reason"]
    assert host.build(MUL + NEAR).status == 0


def test_a_crash_does_not_replace_an_earlier_value(host):
    host.build(MUL + NEAR)
    before = published(host.out)
    fail_at(host, "chase", 9, RunFailed("the benchmark hung"))
    built = host.build(MUL + NEAR, "--force")
    assert (built.status, published(host.out)) == (1, before)
    assert "near: the benchmark hung" in built.stderr


def test_a_build_stops_when_one_benchmark_after_another_hangs(host):
    hung = []

    def hang(name):
        hung.append(name)
        raise Hung("the benchmark hung")

    host.before_visit = hang
    built = host.build(
        "for k in [1, 2, 3, 4, 5, 6, 7] { measure m${k}: cycles { method chase(footprint = k * 1 KiB) } }"
    )
    assert (built.status, len(hung), "5 benchmarks have hung" in built.stderr) == (1, 5, True)


def test_a_missing_compiler_is_exit_3_and_touches_nothing(host, monkeypatch):
    host.build(MUL)
    before = published(host.out)
    monkeypatch.setenv("CC", "no-such-compiler")
    built = host.build(MUL + NEAR)
    assert (built.status, published(host.out)) == (3, before)
    assert "no-such-compiler" in built.stderr


def test_a_disk_that_fills_while_publishing_leaves_every_file_as_it_was(host, monkeypatch):
    host.build(MUL)
    before, write_bytes = published(host.out), Path.write_bytes

    def fill_up(path, data):
        if data.startswith(b'{\n "format"'):
            write_bytes(path, data[:100])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write_bytes(path, data)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "write_bytes", fill_up)
        built = host.build(MUL + NEAR)
    assert (built.status, published(host.out)) == (1, before)
    assert "No space left" in built.stderr
    assert (host.build(MUL + NEAR).status, host.visits["chase"]) == (0, 8)


@pytest.mark.parametrize("part", ["results", "evidence"])
def test_a_damaged_cache_is_measured_again(host, part):
    host.build(MUL)
    for path in (host.out / "t/.cache" / part).iterdir():
        path.write_text(path.read_text()[:40])
    assert host.build(MUL).parameters["mul"]["value"] == 3
    assert host.visits.total() == 16


def test_a_second_build_into_one_folder_waits_for_the_first(tmp_path):
    (tmp_path / "spec.cal").write_text("target t = cpu()\nassume clock = 3 GHz")
    (tmp_path / "outputs").mkdir()
    command = [sys.executable, "-m", "calib", "build", "spec.cal"]
    with FileLock(tmp_path / "outputs/.lock"):
        second = subprocess.Popen(
            command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        assert "waiting for another build" in second.stderr.readline()
        assert not (tmp_path / "outputs/t").exists()
    second.communicate(timeout=120)
    assert second.returncode == 0


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -SEGV $$", "crashed: Segmentation fault"),
        ("exec sleep 60", "hung"),
        ("echo why >&2; exit 4", "status 4: why"),
    ],
)
def test_a_benchmark_that_dies_or_hangs_is_a_failure_with_its_cause(tmp_path, script, cause):
    binary = tmp_path / "benchmark"
    binary.write_text(f"#!/bin/sh\n{script}\n")
    binary.chmod(0o755)
    with pytest.raises(RunFailed, match=cause):
        LocalHost(0.3 if cause == "hung" else 60).run(Process(binary, []))


@pytest.mark.parametrize("unreadable", [b'{"format": 1, "target": \xff', b'{"format": 99}'])
def test_a_calibration_that_cannot_be_read_is_kept_with_its_evidence(host, unreadable):
    (host.out / "t/raw").mkdir(parents=True)
    (host.out / "t/raw/samples.jsonl").write_text("evidence")
    (host.out / "t/calibration.json").write_bytes(unreadable)
    built = host.build("measure cores { method reported(fact = core_count) }")
    (kept,) = host.out.glob("t/earlier-*")
    assert (built.status, (kept / "calibration.json").read_bytes()) == (0, unreadable)
    assert (kept / "raw/samples.jsonl").read_text() == "evidence"
    assert f"cannot be read; it is kept in {kept}" in built.stderr
