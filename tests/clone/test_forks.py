"""A command's work is counted once, whichever process does it."""

import subprocess

import pytest

from calib.clone.profilers import workload
from calib.clone.profilers.cachegrind import USUAL
from calib.clone.profilers.workload import Workload
from calib.clone.tracer.phases import summed
from calib.clone.tracer.tracing import trace
from tests.clone.programs import SPARSE, built, needs_valgrind
from tests.clone.test_profile import no_pmu, profile

__all__ = ["no_pmu"]
pytestmark = needs_valgrind
TRIPS = 200_000  # a branch each


@pytest.fixture(scope="module")
def forks(tmp_path_factory):
    """Stripped, since nothing may rest on the names of its functions."""
    program = built("forks", tmp_path_factory.mktemp("forks"))
    subprocess.run(["strip", program], check=True)
    return program


def units_in(*command):
    return summed(trace(Workload(command), USUAL, SPARSE).intervals)["executed"][3] / TRIPS


@pytest.mark.parametrize(
    ("how", "units"),
    {
        **{"fork": 3, "nested": 3, "raw": 2, "fork-exec": 3, "exec": 4, "vfork": 2, "spawn": 2},
        **{"thread": 4, "orphan": 2, "term": 2, "daemon": 2},
    }.items(),
)
def test_each_process_adds_only_its_own_work(forks, how, units, monkeypatch):
    monkeypatch.setattr(workload, "IDLE_S", 0.5)
    assert units_in(forks, how, str(TRIPS)) == pytest.approx(units, abs=0.3)


def test_a_pipeline_of_forking_programs_is_counted_whole(forks):
    pipeline = f"{forks} fork {4 * TRIPS} | {forks} alone {4 * TRIPS}"
    assert units_in("sh", "-c", pipeline) == pytest.approx(16, abs=1.5)


def test_work_that_was_lost_gives_no_profile(forks, tmp_path, no_pmu):
    result, held = profile(tmp_path, "--", forks, "kill", 1)
    assert (result.exit_code, held) == (1, None) and "was killed" in result.stderr


@pytest.mark.parametrize("how", ["paced", "spin"])
def test_a_command_that_works_for_a_set_time_or_spins_has_no_ipc(forks, how, tmp_path, no_pmu):
    held = profile(tmp_path, "--quick", "--", forks, how, 10_000)[1]
    assert held["metrics"]["ipc"] is None and any("how fast it runs" in note for note in held["notes"])


def test_a_run_lasts_until_the_children_that_outlive_the_command_end(tmp_path):
    used = Workload(["sh", "-c", f"(sleep 0.1; touch {tmp_path}/done) &"]).run()
    assert (tmp_path / "done").exists() and not used.left_daemons


def test_children_whose_time_is_not_kept_leave_no_ipc(forks, tmp_path, no_pmu):
    held = profile(tmp_path, "--quick", "--", forks, "ignore", 4 * TRIPS)[1]
    assert held["metrics"]["ipc"] is None and any("SIGCHLD" in note for note in held["notes"])
    assert held["instructions"] * held["metrics"]["branch_share"] == pytest.approx(12 * TRIPS, rel=0.01)
