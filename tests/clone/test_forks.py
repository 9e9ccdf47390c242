"""A command's work is counted once, whichever process does it."""

import shutil
import subprocess
from pathlib import Path

import pytest

from calib.clone.profilers import cachegrind, callgrind, workload
from calib.clone.profilers.workload import Workload
from calib.core.errors import CalibError
from tests.clone.test_profile import no_pmu, profile

__all__ = ["no_pmu"]
pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="there is no valgrind")
TRIPS = 1_000_000  # a branch each


@pytest.fixture(scope="module")
def forks(tmp_path_factory):
    """Static, since Valgrind starts such a program much sooner."""
    program = tmp_path_factory.mktemp("forks") / "forks"
    source = Path(__file__).with_name("forks.c")
    subprocess.run(["cc", "-O1", "-static", "-pthread", source, "-o", program], check=True)
    return str(program)


def units_in(reading):
    return reading.instructions * reading.metrics["branch_share"] / TRIPS


@pytest.mark.parametrize(
    ("how", "units"),
    {
        **{"fork": 3, "nested": 3, "raw": 2, "fork-exec": 3, "exec": 4, "vfork": 2, "spawn": 2},
        **{"thread": 4, "orphan": 2, "term": 2, "daemon": 2},
    }.items(),
)
def test_each_process_adds_only_its_own_work(forks, how, units, monkeypatch):
    monkeypatch.setattr(workload, "IDLE_S", 0.5)
    reading = callgrind.count(Workload([forks, how, str(TRIPS)]), cachegrind.USUAL)
    assert units_in(reading) == pytest.approx(units, abs=0.05)


def test_a_pipeline_of_forking_programs_is_counted_whole(forks):
    command = ["sh", "-c", f"{forks} fork {TRIPS} | {forks} alone {TRIPS}"]
    counted = cachegrind.count_any(Workload(command), cachegrind.USUAL)
    assert units_in(counted.reading) == pytest.approx(4, abs=0.1) and not counted.written.hides_time


@pytest.fixture
def stripped(forks, tmp_path):
    subprocess.run(["strip", forks, "-o", tmp_path / "stripped"], check=True)
    return str(tmp_path / "stripped")


def test_a_fork_is_found_without_symbols(stripped):
    reading = callgrind.count(Workload([stripped, "nested", str(TRIPS)]), cachegrind.USUAL)
    assert units_in(reading) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(("how", "cause"), [("kill", "was killed"), ("exec", "is lost")])
def test_work_that_was_lost_gives_no_count(stripped, how, cause):
    with pytest.raises(CalibError, match=cause):
        cachegrind.count_any(Workload([stripped, how, "1"]), cachegrind.USUAL)


def test_a_command_that_works_for_a_set_time_has_no_ipc(forks, tmp_path, no_pmu):
    held = profile(tmp_path, "--quick", "--", forks, "paced", 10_000)[1]
    assert held["metrics"]["ipc"] is None and any("how fast it runs" in note for note in held["notes"])


def test_a_run_lasts_until_the_children_that_outlive_the_command_end(tmp_path):
    used = Workload(["sh", "-c", f"(sleep 0.1; touch {tmp_path}/done) &"]).run()
    assert (tmp_path / "done").exists() and not used.left_daemons


def test_children_whose_time_is_not_kept_leave_no_ipc(forks, tmp_path, no_pmu):
    held = profile(tmp_path, "--quick", "--", forks, "ignore", 2 * TRIPS)[1]
    assert held["metrics"]["ipc"] is None and any("SIGCHLD" in note for note in held["notes"])
    assert held["instructions"] * held["metrics"]["branch_share"] == pytest.approx(6 * TRIPS, rel=0.01)
