"""What comes back from a job is checked before any of it is written."""

import io
import tarfile

import pytest

from calib.core.errors import CalibError
from calib.pipeline.remote import archive


def returned(name, kind=tarfile.REGTYPE, data=b"x"):
    made = io.BytesIO()
    with tarfile.open(fileobj=made, mode="w:gz") as written:
        for entry, held in ((tarfile.TarInfo("status.txt"), b"0\n"), (tarfile.TarInfo(name), data)):
            entry.size = len(held)
            if entry.name == name:
                entry.type, entry.linkname = kind, "status.txt"
            written.addfile(entry, io.BytesIO(held))
    return made.getvalue()


def test_a_runs_own_files_are_taken():
    assert archive.opened(returned("raw/t/runs.tsv"), "t").raw == {"t/runs.tsv": b"x"}


@pytest.mark.parametrize(
    "data",
    [
        *(
            returned(name)
            for name in (
                "../x",
                "/raw/t/x",
                "raw/t/../../x",
                "raw/t/..",
                "raw/u/x",
                "raw/t/a/b",
                "status.txt",
            )
        ),
        *(returned("raw/t/x", kind, b"") for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE)),
        returned("raw/t/x")[:-20],
        returned("raw/t/x", data=bytes(100_000)),
        b"",
    ],
    ids=range(13),
)
def test_anything_else_refuses_the_whole_archive(data, monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED", 50_000)
    with pytest.raises(CalibError, match="is refused"):
        archive.opened(data, "t")
