"""The turns that jobs take on one machine, with a lock of the test's own."""

import shutil
import subprocess

import pytest

from calib.places.remote.scripts import script
from calib.places.ssh.remote import SshPlace
from tests.places.remote.servers import wait_until

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ("flock", "ps"))), reason="needs flock and ps")


def start(folder, longest_wait_s):
    folder.mkdir()
    (folder / "prepare.sh").write_text("mkdir raw; until [ -e ../open ]; do sleep 0.1; done")
    place = SshPlace({"host": "node", "time_limit": 60}, "cpu")
    text = script("remote", "job", place=place, longest_wait_s=longest_wait_s, modules=(), setup=())
    (folder / "job.sh").write_text(text.replace("/tmp/calib.lock", "../lock"))
    job = subprocess.Popen(["sh", "job.sh"], cwd=folder)
    (folder / "submitted").mkdir()
    (folder / "submitted/pid").write_text(str(job.pid))
    return job


def state(folder):
    text = "job=.\n" + script("ssh", "state", seconds=0)
    return subprocess.check_output(["sh", "-c", text], cwd=folder, text=True)


def test_a_job_that_waits_names_the_holder_and_gives_up_in_the_end(tmp_path):
    jobs = [start(tmp_path / "first", 60)]
    try:
        wait_until((tmp_path / "first/raw").exists, "the first job")
        assert (tmp_path / "lock").stat().st_mode & 0o444 == 0o444
        jobs += [start(tmp_path / "patient", 60), start(tmp_path / "hasty", 0.1)]
        assert state(tmp_path / "patient").startswith("pending /tmp/calib.lock is held by a job of ")
        assert jobs[2].wait(60) == 1 and not (tmp_path / "hasty/raw").exists()
        assert state(tmp_path / "hasty").startswith(
            "failed it gave up its wait for ../lock, held by a job of "
        )
    finally:
        (tmp_path / "open").touch()
        statuses = [job.wait(60) for job in jobs]
    assert statuses == [0, 0, 1]
