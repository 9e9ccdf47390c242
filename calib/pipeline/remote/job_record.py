"""DIR/<target>/.remote: the job that is out, and the last one that came back."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from calib.core.errors import BadInput
from calib.core.files import write_atomically
from calib.core.keeping import set_aside
from calib.core.records import to_json
from calib.core.stored import read_stored
from calib.places.remote.place import Job

FORMAT = 1
# A ticket keeps the settings that find, follow and stop its job. Others, such as `setup`, may hold secrets.
FOR_FOLLOWING = (
    *("host", "config", "folder", "partition", "exclusive"),
    *("profile", "region", "instance", "spot", "time_limit"),
)
Slot = Literal["out", "back"]


@dataclass(frozen=True)
class Ticket:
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


class Desk:
    def __init__(self, target_folder: Path) -> None:
        self.folder = target_folder / ".remote"
        self.log = self.folder / "log.txt"

    def raw(self, ticket: Ticket) -> Path:
        return self.folder / f"raw-{ticket.job.id}"

    def read(self, slot: Slot) -> Ticket | None:
        """One that cannot be read is an error, since its job may be running."""
        path = self.folder / f"{slot}.json"
        if not path.is_file():
            return None
        ticket = read_stored(path, Ticket, FORMAT)
        if not (ticket.job.id.isascii() and ticket.job.id.isalnum()):
            raise BadInput(f"{path} is not a ticket: its job's id is {ticket.job.id!r}")
        return ticket

    def write(self, slot: Slot, ticket: Ticket) -> Ticket:
        before = self.read(slot) if slot == "back" else None
        write_atomically(self.folder / ".gitignore", "*\n")
        write_atomically(
            self.folder / f"{slot}.json", json.dumps({"format": FORMAT, **to_json(ticket)}) + "\n"
        )
        for path in self.folder.glob("raw-*") if slot == "back" else ():
            if path == self.raw(ticket):
                continue
            if before and before.concluded and path == self.raw(before):
                shutil.rmtree(path, ignore_errors=True)
            else:
                set_aside(path, self.folder.parent, "holds a run that was never concluded")
        return ticket

    def drop(self, slot: Slot) -> None:
        (self.folder / f"{slot}.json").unlink(missing_ok=True)
