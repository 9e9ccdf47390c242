"""A service is counted within its window alone, and is stopped with its data saved."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from calib.clone.profilers.cachegrind import USUAL
from calib.clone.profilers.reaper import family
from calib.clone.profilers.service import KILLED, Patience, Served, Service, Window
from calib.clone.profilers.timing import PACED_LOAD, Runs
from calib.clone.profilers.workload import Workload
from calib.clone.profiling import profile_of
from calib.clone.tracer.records import Trace
from calib.clone.tracer.tracing import trace
from calib.core.errors import CalibError
from calib.core.progress import Progress
from tests.clone.programs import SPARSE, built, needs_valgrind
from tests.clone.test_profile import profile

UNIT = 100_000  # branches
ASK = "echo >asked; read _ <answered"
WINDOW = Window(load=f"{ASK}; {ASK}; {ASK}", ready="rm ready")
BRISK = Patience(start=60, settled=0.05, stop=0.3)


class Heard(Progress, list):
    announce = list.append


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return built("server", tmp_path_factory.mktemp("server"))


@pytest.fixture
def folder(program, monkeypatch):
    """Another user can work in it. Nothing may be running afterwards."""
    before = family(os.getpid()).keys()
    with tempfile.TemporaryDirectory() as made:
        monkeypatch.chdir(made)
        shutil.copy(program, made)
        for name in ("asked", "answered"):
            os.mkfifo(name)
        for name in (".", "asked", "answered", "server"):
            Path(name).chmod(0o777)
        yield Path(made)
    assert family(os.getpid()).keys() <= before


def service(how, window=WINDOW, patience=BRISK, progress=None):
    Path("own").mkdir()
    heard = Heard() if progress is None else progress
    return Service(Workload(["./server", how]), window, Path("own").resolve(), heard, patience)


def traced(served):
    return trace(served, USUAL, replace(SPARSE, words=(f"--gate={served.gate}",)))


@needs_valgrind
@pytest.mark.parametrize("how", ["daemon", "user"])
def test_only_the_work_under_the_load_is_counted(folder, how):
    if how == "user" and os.geteuid():
        pytest.skip("only root can become another user")
    found = traced(service(how, patience=replace(BRISK, stop=20)))
    branches = found.instructions * profile_of(found).metrics["branch_share"]
    assert branches / UNIT == pytest.approx(6, abs=0.1) and not found.lost and (folder / "saved").exists()
    # Its table of 512 lines was read as it started.
    assert found.instructions * profile_of(found).metrics["llc_mpki"] / 1000 < 400


@needs_valgrind
def test_a_window_in_which_the_service_does_nothing_is_refused(folder):
    with pytest.raises(CalibError, match="no instructions"):
        traced(service("plain", replace(WINDOW, load=None, seconds=0.01, after=0.3)))


@needs_valgrind
def test_a_service_under_a_load_gets_its_kernels_share(folder):
    # Linux gives a running process's time in hundredths of a second, so the work must last for a few.
    words = ("--quick", "--ready", WINDOW.ready, "--load", WINDOW.load, "--", "./server", "slow")
    result, held = profile(folder, *words)
    assert held["instructions"] * held["metrics"]["branch_share"] / UNIT == pytest.approx(600, abs=1)
    assert 0 <= held["kernel_share"] <= 1 and "in the kernel" in result.stdout


@pytest.mark.parametrize(("how", "is_saved"), [("deaf", True), ("stubborn", False)])
def test_a_harsher_signal_comes_only_if_a_gentler_is_not_heeded(folder, how, is_saved):
    service(how, progress=(heard := Heard())).run()
    assert (folder / "saved").exists() == is_saved == (KILLED not in heard)


@pytest.mark.parametrize(
    ("how", "window", "cause"),
    [
        ("plain", replace(WINDOW, load="echo refused >&2; exit 7"), "load exited with status 7.*refused"),
        ("plain", replace(WINDOW, ready="false"), "--ready did not succeed"),
        (
            "crash",
            replace(WINDOW, load=None, seconds=60, ready=f"rm ready && {{ {ASK}; }}"),
            "13.*out of order",
        ),
    ],
)
def test_a_failure_names_its_cause_and_the_service_still_stops_gently(folder, how, window, cause):
    with pytest.raises(CalibError, match=cause):
        service(how, window, replace(BRISK, start=1 if window.ready == "false" else 60, stop=20)).run()
    assert (folder / "saved").exists() == (how == "plain")


def test_the_users_own_line_stops_it(folder):
    service("plain", replace(WINDOW, stop="touch asked-to")).run()
    assert (folder / "asked-to").exists() and (folder / "saved").exists()


@pytest.mark.parametrize(
    ("elapsed", "load", "why"), [(30, 1.5, None), (5.5, 1, PACED_LOAD), (8, 0.1, PACED_LOAD)]
)
def test_a_load_that_lasts_a_set_time_gives_no_ipc(elapsed, load, why):
    """The times are synthetic."""
    slow = Trace((), USUAL, Served(20, 2, elapsed=elapsed, load=load))
    assert Runs(slow, Served(2, 1, elapsed=5, load=1), True, int).obstacle() == why


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--load", "true", "--seconds", 1, "--", "true"), "takes no --seconds"),
        (("--ready", "true", "--", "true"), "go with --load or --seconds"),
        (("--load", " ", "--", "true"), "a line for the shell"),
        (("--load", "true", "--read", "perf.txt"), "go with a command"),
    ],
)
def test_options_that_make_no_window_are_refused(tmp_path, words, said):
    result, held = profile(tmp_path, *words)
    assert (result.exit_code, held) == (2, None) and said in result.stderr
