"""`on slurm`, against a real one-node cluster."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.places.remote.place import Job
from calib.places.slurm.cluster import SlurmPlace
from tests.remote import servers
from tests.remote.servers import wait_until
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
def target(office, cluster, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(cluster))
    return lambda more, name="t": f'target {name} = cpu() on slurm(folder = "{office.far}", {more})\n'


def slurm(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def pre_empt():
    slurm("sbatch", "--partition=urgent", "--output=/dev/null", "--wrap=true")


def test_a_job_through_a_login_host_is_exclusive_and_has_what_the_spec_asks(
    office, target, cluster, tmp_path_factory
):
    with servers.sshd(tmp_path_factory.mktemp("login"), f"SLURM_CONF={cluster}") as config:
        asked = 'account = "a b", constraint = [fast, quiet], time_limit = 90 s, memory = 100 MB'
        asked += ', options = "--comment=TELLTALE"'
        built = office.build(target(f'host = "node", config = "{config}", {asked}'))
    assert built.exit_code == 0 and leaks(office.out, office.folder, '"a b"', config) == [], built.stderr
    job = slurm("scontrol", "show", "job", office.result("t")["provenance"]["place"]["job"])
    for said in (
        "Account=a b",
        "Features=fast&quiet",
        "TimeLimit=00:02:00",
        "OverSubscribe=NO",
        "MinMemoryNode=100M",
    ):
        assert said in job
    assert "--exclusive" in SlurmPlace({}, "cpu")._options(Job("1", "t")) and not any(office.far.iterdir())


def test_a_pending_job_is_picked_up_and_not_submitted_again(office, target):
    spec = target('options = "--hold"')
    office.interrupt(spec, lambda: slurm("squeue", "-h", "-t", "pending"))
    ticket = office.out / "t/.remote/out.json"
    held = json.loads(ticket.read_text())  # as if it had ended before sbatch answered
    ticket.write_text(json.dumps({**held, "cited": {}, "job": {**held["job"], "handle": ""}}))
    slurm("scontrol", "release", job := slurm("squeue", "-h", "-t", "pending", "-o", "%A"))
    assert office.build(spec).exit_code == 0 and office.result("t")["provenance"]["place"]["job"] == job


def test_a_finished_target_does_not_wait_for_one_in_the_queue(office, target):
    spec = target('options = "--hold"', "held") + target("partition = main")
    office.interrupt(spec, lambda: office.result("t"))
    assert office.result("held") is None and slurm("squeue", "-h", "-t", "pending")
    assert CliRunner().invoke(main, ["cancel", "--out", str(office.out)]).exit_code == 0
    assert not slurm("squeue", "-h", "-t", "pending")


def test_a_pre_empted_job_is_followed_through_its_next_turn(office, target):
    with ThreadPoolExecutor() as pool:
        building = pool.submit(office.build, target(f"setup = {office.gate()}"))
        wait_until(office.starts, "the job")
        pre_empt()
        wait_until(lambda: office.starts() == 2, "its next turn")
        office.open()
        built = building.result()
    assert built.exit_code == 0 and "t on slurm: pre-empted" in built.stderr


@pytest.mark.parametrize(
    ("partition", "mishap", "said"),
    [
        ("harsh", lambda job: pre_empt(), "does not requeue"),
        ("main", lambda job: slurm("scancel", job), "it was cancelled"),
    ],
)
def test_a_job_that_slurm_ends_says_how(office, target, partition, mishap, said):
    with ThreadPoolExecutor() as pool:
        building = pool.submit(office.build, target(f"partition = {partition}, setup = {office.gate()}"))
        wait_until(office.starts, "the job")
        mishap(slurm("squeue", "-h", "-t", "running", "-o", "%A"))
        built = building.result()
    assert built.exit_code == 1 and said in built.stderr


def test_what_sbatch_refuses_and_what_runs_too_long_cost_only_their_own_targets(office, target):
    slow = target('setup = "sleep 60", time_limit = 1 s', "slow")
    built = office.build(target("gpus = 2", "greedy") + slow + target("exclusive = false"))
    assert built.exit_code == 1 and "sbatch: error" in built.stderr and "timed out after 1 s" in built.stderr
    assert office.result("t")["provenance"]["place"]["exclusive"] is False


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
def test_states_that_take_minutes_to_bring_about_are_read_from_synthetic_lines(said, phase, monkeypatch):
    place = SlurmPlace({}, "cpu")
    monkeypatch.setattr(place, "_run", lambda *_: said)
    assert place.state(Job("1", "t")).phase == phase
