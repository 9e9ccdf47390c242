"""`on slurm`, against a real one-node cluster."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.core.protocols.remote import Job
from calib.places.slurm.remote import SlurmPlace
from tests.places.remote import servers
from tests.places.remote.servers import wait_until
from tests.telltale import leaks


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not all(map(servers.program, servers.SLURM_PROGRAMS)):
        pytest.skip("there is no Slurm")
    if not (address := servers.own_loopback()):
        pytest.skip("this machine's name does not stand for loopback, where Slurm must listen")
    with servers.slurm(tmp_path_factory.mktemp("slurm"), address) as conf:
        yield conf


@pytest.fixture
def target(project, cluster, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(cluster))
    return lambda more, name="t": f'target {name} = cpu() on slurm(folder = "{project.far}", {more})\n'


def slurm(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def pre_empt():
    slurm("sbatch", "--partition=urgent", "--output=/dev/null", "--wrap=true")


def test_a_job_through_a_login_host_is_exclusive_and_has_what_the_spec_asks(
    project, target, cluster, compiler, tmp_path_factory
):
    with servers.sshd(tmp_path_factory.mktemp("login"), f"SLURM_CONF={cluster} CC={compiler}") as config:
        asked = 'account = "a b", constraint = [fast, quiet], time_limit = 90 s, memory = 100 MB'
        asked += ', options = "--comment=TELLTALE"'
        built = project.build(target(f'host = "node", config = "{config}", {asked}'))
    assert built.exit_code == 0 and leaks(project.out, project.folder, '"a b"', config) == [], built.stderr
    job = slurm("scontrol", "show", "job", project.result("t")["provenance"]["place"]["job"])
    for said in (
        "Account=a b",
        "Features=fast&quiet",
        "TimeLimit=00:02:00",
        "OverSubscribe=NO",
        "MinMemoryNode=100M",
    ):
        assert said in job
    assert "--exclusive" in SlurmPlace({}, "cpu")._options(Job("1", "t")) and not any(project.far.iterdir())


def test_a_pending_job_is_picked_up_and_not_submitted_again(project, target):
    spec = target('options = "--hold"')
    project.interrupt(spec, lambda: slurm("squeue", "-h", "-t", "pending"))
    stored = project.out / "t/.remote/out.json"
    held = json.loads(stored.read_text())  # as if it had ended before sbatch answered
    stored.write_text(json.dumps({**held, "cited": {}, "job": {**held["job"], "handle": ""}}))
    slurm("scontrol", "release", job := slurm("squeue", "-h", "-t", "pending", "-o", "%A"))
    assert project.build(spec).exit_code == 0 and project.result("t")["provenance"]["place"]["job"] == job


def test_a_finished_target_does_not_wait_for_one_in_the_queue(project, target):
    spec = target('options = "--hold"', "held") + target("partition = main")
    project.interrupt(spec, lambda: project.result("t"))
    assert project.result("held") is None and slurm("squeue", "-h", "-t", "pending")
    assert CliRunner().invoke(main, ["cancel", "--out", str(project.out)]).exit_code == 0
    assert not slurm("squeue", "-h", "-t", "pending")


def test_a_pre_empted_job_is_followed_through_its_next_turn(project, target):
    with ThreadPoolExecutor() as pool:
        building = pool.submit(project.build, target(f"setup = {project.gate()}"))
        wait_until(project.starts, "the job")
        pre_empt()
        wait_until(lambda: project.starts() == 2, "its next turn")
        project.open()
        built = building.result()
    assert built.exit_code == 0 and "t on slurm: pre-empted" in built.stderr


@pytest.mark.parametrize(
    ("partition", "mishap", "said"),
    [
        ("harsh", lambda job: pre_empt(), "does not requeue"),
        ("main", lambda job: slurm("scancel", job), "it was cancelled"),
    ],
)
def test_a_job_that_slurm_ends_says_how(project, target, partition, mishap, said):
    with ThreadPoolExecutor() as pool:
        building = pool.submit(project.build, target(f"partition = {partition}, setup = {project.gate()}"))
        wait_until(project.starts, "the job")
        mishap(slurm("squeue", "-h", "-t", "running", "-o", "%A"))
        built = building.result()
    assert built.exit_code == 1 and said in built.stderr


def test_what_sbatch_refuses_and_what_runs_too_long_cost_only_their_own_targets(project, target):
    slow = target('setup = "sleep 60", time_limit = 1 s', "slow")
    built = project.build(target("gpus = 2", "greedy") + slow + target("exclusive = false"))
    assert built.exit_code == 1 and "sbatch: error" in built.stderr and "timed out after 1 s" in built.stderr
    assert project.result("t")["provenance"]["place"]["exclusive"] is False


@pytest.mark.parametrize(
    ("said", "phase"),
    [
        ("|TIMEOUT|0|TimeLimit|", "timed out"),
        ("143|TIMEOUT", "timed out"),
        ("|NODE_FAIL|0|NodeDown|", "failed"),
        ("|CANCELLED by 1000", "failed"),
        ("|PENDING|0|Priority|", "pending"),
        ("143|PENDING|1|BeginTime|", "pre-empted"),
        ("|SUSPENDED|0|None|", "pre-empted"),
        ("|COMPLETED|0|None|", "running"),
        ("|\nthe job was told to stop", "failed"),
        ("0|", "ended"),
    ],
)
def test_states_that_take_minutes_to_bring_about_are_read_from_synthetic_lines(said, phase):
    class Scripted(SlurmPlace):
        def _run(self, shell, job=""):
            return said

    assert Scripted({}, "cpu").state(Job("1", "t")).phase == phase
