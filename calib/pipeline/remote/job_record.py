"""DIR/<target>/.remote: the job that is out, and the last one that came back."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from calib.core.discovery import members
from calib.core.errors import BadInput
from calib.core.files import write_atomically
from calib.core.keeping import set_aside
from calib.core.protocols.remote import Job, opener_of
from calib.core.records import to_json
from calib.core.stored import read_stored

FORMAT = 1
Slot = Literal["out", "back"]


@dataclass(frozen=True)
class Submission:
    """`key` covers all that decides the run. With its place, a job can be stopped without its spec."""

    job: Job
    key: str
    place: str
    settings: Mapping[str, Any]
    arch: str
    selected: tuple[str, ...]
    cited: Mapping[str, Any] = field(default_factory=dict)
    concluded: bool = False


def names_out(out: Path) -> list[str]:
    """The targets in an output folder that have a job out."""
    return sorted(path.parent.parent.name for path in out.glob("*/.remote/out.json"))


class JobFolder:
    def __init__(self, target_folder: Path) -> None:
        self.path = target_folder / ".remote"
        self.log = self.path / "log.txt"

    def raw(self, submission: Submission) -> Path:
        return self.path / f"raw-{submission.job.id}"

    def read(self, slot: Slot) -> Submission | None:
        """One that cannot be read is an error, since its job may be running."""
        path = self.path / f"{slot}.json"
        if not path.is_file():
            return None
        submission = read_stored(path, Submission, FORMAT)
        if submission.place not in members("places", "remote"):
            raise BadInput(f"{path} names the place {submission.place!r}, which calib lacks", "upgrade calib")
        if not (submission.job.id.isascii() and submission.job.id.isalnum()):
            raise BadInput(f"{path} is not a submission: its job's id is {submission.job.id!r}")
        return submission

    def write(self, slot: Slot, submission: Submission) -> Submission:
        before = self.read(slot) if slot == "back" else None
        write_atomically(self.path / ".gitignore", "*\n")
        write_atomically(
            self.path / f"{slot}.json", json.dumps({"format": FORMAT, **to_json(submission)}) + "\n"
        )
        for path in self.path.glob("raw-*") if slot == "back" else ():
            if path == self.raw(submission):
                continue
            if before and before.concluded and path == self.raw(before):
                shutil.rmtree(path, ignore_errors=True)
            else:
                set_aside(path, self.path.parent, "holds a run that was never concluded")
        return submission

    def drop(self, slot: Slot) -> None:
        (self.path / f"{slot}.json").unlink(missing_ok=True)

    def cancel(self) -> str:
        """Stops the job that is out, with no need for its spec. Returns where it was."""
        out, target = self.read("out"), self.path.parent
        if out is None:
            raise BadInput(f"'{target.name}' has no job out in {target.parent}")
        place = opener_of(out.place)(out.settings, "")
        place.clear(out.job)
        self.drop("out")
        return place.label
