"""`on ssh`, against a real sshd."""

import getpass
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from calib.backends.cpu.pack import bundle
from calib.cli import main
from tests.places.remote.conftest import CORES
from tests.places.remote.servers import free_port, wait_until
from tests.telltale import leaks


@pytest.fixture
def target(project, ssh_config):
    def line(name="t", more="", host="node"):
        place = f'host = "{host}", config = "{ssh_config}", folder = "{project.far}"'
        return f"target {name} = cpu() on ssh({', '.join(filter(None, (place, more)))})\n"

    return line


def test_a_host_behind_a_jump_host_runs_proves_and_records_its_compiler(project, target, monkeypatch):
    monkeypatch.setattr(bundle, "WAITING_S", 0)
    monkeypatch.setattr(bundle, "SHORTEST_ROUND_S", 0)
    timed = CORES + " measure mul: cycles { method latency(op = mul_i64) optional }"
    wrapper = project.folder / "my cc; true"
    wrapper.write_text(f'#!/bin/sh\necho "$CHOSEN $@" >>{project.folder}/compiled\nexec cc "$@"\n')
    wrapper.chmod(0o755)
    more = f"""compiler = "{wrapper}", flags = "-O1 -DNOTE='$(a b)'", price = 2"""
    more += ', setup = "export CHOSEN=yes TELLTALE=1"'
    built = project.build(target(more=more, host=(host := f"{getpass.getuser()}@inner")), measures=timed)
    held = project.result("t")
    assert built.exit_code == 0 and held["parameters"]["cores"]["value"] >= 1
    assert held["parameters"]["mul"]["stages"]["code"]["verdict"] == "pass"
    assert held["parameters"]["mul"]["attempts"][0]["samples_taken"]
    place = held["provenance"]["place"]
    cited = {"compiler": "my cc; true", "flags": ["-O1 (withheld)"], "price": 2, "price_source": "the spec"}
    assert place == {"name": "ssh", **cited} and leaks(project.out, project.folder, host, "127.0.0.1") == []
    compiled = (project.folder / "compiled").read_text().splitlines()
    assert all(line.startswith("yes ") and line.endswith(" -O1 -DNOTE=$(a b)") for line in compiled)
    assert not any(project.far.iterdir())


def test_a_result_stands_until_it_is_forced_or_its_run_changes(project, target):
    project.open()
    more = f"setup = {project.gate()}"
    for line, flags, starts in [
        (more, (), 1),
        (more + ", price = 3", ("--only", "cores"), 1),
        (more, ("--force",), 2),
        (more + ', flags = "-g"', (), 3),
    ]:
        assert project.build(target(more=line), *flags).exit_code == 0 and project.starts() == starts


def test_a_bad_host_a_failed_set_up_and_a_time_limit_cost_only_their_own_targets(project, target):
    spec = (
        target("stranger", host="stranger")
        + target("unready", 'modules = "gcc/13; touch y"')
        + target("bare", 'compiler = "no-such-cc"')
        + target("slow", 'setup = "sleep 60", time_limit = 1 s')
        + target("unlicensed", 'setup = ["true", "export TELLTALE=1; false"]')
        + target("good")
        + "target reader = cpu() { derive twice = 2 * slow.cores }"
    )
    built = project.build(spec)
    assert built.exit_code == 3
    for said in (
        "Host key verification failed",
        "module load gcc/13; touch y",
        "no no-such-cc",
        "line 2 of the set-up failed",
        "timed out after 1 s",
    ):
        assert said in built.stderr
    assert [name for name in ("stranger", "unready", "bare", "slow", "good") if project.result(name)] == [
        "good"
    ]
    assert leaks(project.out, project.folder) == []
    assert project.result("reader")["parameters"]["twice"]["status"] == "not_run"
    assert "slow" not in (project.out / "comparison.csv").read_text() and not any(project.far.iterdir())


@pytest.mark.parametrize("stopped_by", [signal.SIGINT, signal.SIGKILL])
def test_the_next_build_picks_up_a_running_job(project, target, stopped_by):
    spec = target(more=f"setup = {project.gate()}")
    assert project.signal(spec, project.starts, stopped_by) == (130 if stopped_by == signal.SIGINT else -9)
    project.open()
    moved = spec.replace(str(project.far), str(project.folder / "elsewhere"))
    assert project.build(moved, "--force").exit_code == 0 and project.starts() == 1
    assert not any(project.far.iterdir())


def test_a_job_whose_target_has_gone_is_named_and_can_be_cancelled(project, target):
    project.interrupt(target(more=f"setup = {project.gate()}"), project.starts)
    assert "`calib cancel" in project.build("target u = cpu()").stderr
    assert "stopped t on node" in CliRunner().invoke(main, ["cancel", "--out", str(project.out)]).stdout
    assert not any(project.far.iterdir())


def test_a_result_does_not_stand_for_another_machine_of_the_same_name(project, target, ssh_config):
    assert project.build(target()).exit_code == 0
    (other := project.folder / "config").write_text(f"Port {free_port()}\n{ssh_config.read_text()}")
    assert project.build(target().replace(str(ssh_config), str(other))).exit_code == 3


def test_a_local_targets_error_costs_no_remote_one(project, target):
    built = project.build("target here = cpu() { emit gem5(l2_size = 3 B) }\n" + target())
    assert built.exit_code == 2 and "'here' was not built" in built.stderr and project.result("t")


def test_a_job_for_an_earlier_spec_is_stopped(project, target):
    project.interrupt(target(more=f"setup = {project.gate()}"), project.starts)
    assert project.build(target()).exit_code == 0  # it could not take its turn while the first one waited
    assert not any(project.far.iterdir())


def test_a_job_for_an_earlier_spec_that_has_finished_is_kept(project, target):
    project.interrupt(target(more=f"setup = {project.gate()}"), project.starts)
    project.open()
    wait_until(lambda: any(project.far.glob("*/results.tar.gz")), "its results")
    built = project.build(target())
    (kept,) = project.out.glob("t/earlier-*")
    assert built.exit_code == 0 and str(kept) in built.stderr
    assert project.build(target(), "--from", str(kept)).exit_code == 0


def test_jobs_on_one_machine_take_turns(project, target):
    spec = target("a", f"setup = {project.gate()}") + target("b", f"setup = {project.gate()}")
    with ThreadPoolExecutor() as pool:
        building = pool.submit(project.build, spec)
        wait_until(lambda: len([*project.far.glob("*/log.txt")]) == 2 and project.starts(), "both jobs")
        waiting = len([*project.far.glob("*/node.txt")])
        project.open()
        assert (waiting, building.result().exit_code) == (1, 0)


def test_a_job_that_is_killed_is_reported_and_run_again_next_time(project, target):
    built = project.build(target(more='setup = "kill -9 $(cat submitted/pid); exit"'))
    assert built.exit_code == 1 and "was killed" in built.stderr
    assert not (project.out / "t/.remote/out.json").exists()


@pytest.fixture
def link(project, monkeypatch):
    """An ssh that loses the answers to the calls which the file `dropped` numbers."""
    wrapper, calls = project.folder / "bin/ssh", project.folder / "calls"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\n[ "$1" != -G ] || exit\necho >>{calls}\n'
        f'grep -qx "$(wc -l <{calls})" {project.folder}/dropped || exec {shutil.which("ssh")} "$@"\n'
        f'{shutil.which("ssh")} "$@" | head -c 30; exit 255\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{wrapper.parent}:{os.environ['PATH']}")
    project.open()
    return lambda *numbers: (project.folder / "dropped").write_text("".join(f"{each}\n" for each in numbers))


def test_a_link_that_drops_is_made_again_and_the_job_runs_once(project, target, link):
    link(2, 4, 5)
    assert project.build(target(more=f"setup = {project.gate()}")).exit_code == 0 and project.starts() == 1


def test_a_link_that_stays_down_leaves_the_job_for_the_next_build(project, target, link):
    link(2, 3, 4, 5)
    spec = target(more=f"setup = {project.gate()}")
    built = project.build(spec)
    assert built.exit_code == 3 and "the next build picks it up" in built.stderr
    assert project.build(spec).exit_code == 0 and project.starts() == 1


def test_a_container_runs_the_pack(project, target):
    """The runtime is a stand-in, which notes its arguments and runs the last of them."""
    runtime = project.folder / "bin/apptainer"
    runtime.parent.mkdir()
    runtime.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >{project.folder}/given\nexec sh measure.sh\n')
    runtime.chmod(0o755)
    more = f'container = "gcc:14 $x", setup = "PATH={runtime.parent}:$PATH"'
    assert project.build(target(more=more)).exit_code == 0
    assert (project.folder / "given").read_text().splitlines()[-3:] == [
        "docker://gcc:14 $x",
        "sh",
        "measure.sh",
    ]
    assert project.result("t")["provenance"]["place"]["container"] == "gcc:14 $x"


def test_no_run_proves_the_code_here_and_reaches_no_host(project, target):
    built = project.build(
        target(host="stranger"), "--no-run", measures="measure mul: cycles { method latency(op = mul_i64) }"
    )
    assert (
        built.exit_code == 0
        and project.result("t")["parameters"]["mul"]["stages"]["code"]["verdict"] == "pass"
    )
