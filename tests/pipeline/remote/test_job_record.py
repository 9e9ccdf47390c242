"""The stored record of a job."""

import pytest

from calib.core.errors import BadInput
from calib.core.protocols.remote import Job
from calib.pipeline.remote.job_record import JobFolder, Submission


@pytest.mark.parametrize(
    ("job", "place", "said"), [("1", "moon", "the place 'moon'"), ("../1", "ssh", "its job's id is")]
)
def test_a_job_that_cannot_be_found_is_named_and_its_record_stays(tmp_path, job, place, said):
    folder = JobFolder(tmp_path)
    folder.write("out", Submission(Job(job, "t"), "key", place, {}, "x86_64", ()))
    with pytest.raises(BadInput, match=said):
        folder.cancel()
    assert (folder.path / "out.json").is_file()
