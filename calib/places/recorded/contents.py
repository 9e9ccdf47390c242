"""pack-contents.json: the texts that a run was built from, for a calib whose own have since changed."""

from pathlib import Path

from calib.core.errors import BadInput
from calib.core.protocols.packing import Contents
from calib.core.stored import read_stored
from calib.core.trial import NotRun

FORMAT = 1
FILE_NAME = "pack-contents.json"


def lacking(contents: Contents, what: str) -> NotRun:
    return NotRun(
        f"calib {contents.calib_version} packed {what}", "conclude with that calib, or pack and run again"
    )


def read_contents(raw: Path) -> Contents:
    contents = read_stored(raw / FILE_NAME, Contents, FORMAT, "repeat `make run`")
    for path in contents.harness:  # these are written again, as evidence
        if ".." in Path(path).parts or "\0" in path:
            raise BadInput(f"{FILE_NAME} in the raw results is damaged: it names {path!r}", "pack again")
    return contents
