"""Builds beside other builds, and on every core at once."""

import fcntl
import os
import subprocess
import sys

import pytest

from calib.places.local.turns import machine_turn

LATENCY = "measure x: cycles { method latency(op = mul_i64) }"
TAKE_A_TURN = "from calib.places.local.turns import machine_turn\nwith machine_turn(): print('measuring')"


@pytest.fixture
def lock(tmp_path, monkeypatch):
    monkeypatch.setenv("CALIB_LOCK", str(tmp_path / "lock"))
    return tmp_path / "lock"


def is_held(lock):
    with lock.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_a_build_holds_the_machine_while_it_measures(host, lock):
    held = []
    host.before_visit = lambda _: held.append(is_held(lock))
    assert host.build(LATENCY).status == 0
    assert held and all(held) and not is_held(lock)
    assert lock.stat().st_mode & 0o444 == 0o444


def test_a_second_calib_says_that_it_waits_and_measures_after_the_first(lock):
    outside = dict(os.environ)
    with machine_turn():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        second = subprocess.Popen([sys.executable, "-c", TAKE_A_TURN], env=outside, **pipes)
        assert second.stderr.readline().startswith("waiting for another calib")
        assert second.poll() is None
    assert second.communicate(timeout=60)[0] == "measuring\n"


def test_a_calib_that_is_being_timed_does_not_wait_for_the_one_that_times_it(lock):
    with machine_turn(), machine_turn():
        assert subprocess.check_output([sys.executable, "-c", TAKE_A_TURN], timeout=60) == b"measuring\n"
    assert os.environ["CALIB_LOCK"] == str(lock)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) != os.cpu_count(), reason="needs every core")
def test_a_build_that_only_uses_every_core_keeps_its_quiet_samples(host):
    built = host.build("measure x: op/cycle { method throughput(op = mul_i64, cores = all) }")
    assert built.parameters["x"]["status"] == "measured"
    assert not built.parameters["x"]["attempts"][0].get("samples_disturbed")
