"""Runs a batch on this machine. Its jobs take turns, so each one's visits are spread over the whole batch."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic

from calib.core.protocols.place import Plan, Suite, Workspace
from calib.places.local.turns import machine_turn

SHORTEST_BATCH_S = 0.8  # so that even one benchmark sees more than one moment
JOURNAL_LIFE_S = 24 * 3600  # a result has one date, so its visits may not be far older
BETWEEN_VISITS = "\n\n"


@dataclass(kw_only=True)
class Job(ABC):
    """A process that is run `planned` times. Each run is a visit, which is guessed to take `seconds`."""

    key: str
    planned: int
    seconds: float
    outputs: list[str] = field(default_factory=list)
    failure: str = ""

    @abstractmethod
    def visit(self) -> str:
        """Runs it once more. Returns what it printed, or nothing if a later build should not take that up."""

    @abstractmethod
    def take_up(self, output: str) -> None:
        """Adds a visit that an interrupted build made, unless it is cut short."""


def visit_in_rounds(jobs: Sequence[Job], workspace: Workspace) -> None:
    for job in jobs:
        for output in _journal(workspace.journals / job.key):
            job.take_up(output)
    had = [len(job.outputs) for job in jobs]
    owed = [job.planned - count for job, count in zip(jobs, had, strict=True)]
    rounds = max(owed, default=0)
    for done in range(1, rounds + 1):
        started = time.monotonic()
        due = [job for at, job in enumerate(jobs) if len(job.outputs) < had[at] + owed[at] * done // rounds]
        visit_each(due, workspace)
        if done < rounds:
            workspace.host.pause(max(0, started + SHORTEST_BATCH_S / rounds - time.monotonic()))


def visit_each(jobs: Sequence[Job], workspace: Workspace) -> None:
    for job in jobs:
        if not job.failure and (output := job.visit()):
            _add_to_journal(workspace.journals / job.key, output)
        workspace.progress.advance(job.seconds)


def _journal(path: Path) -> list[str]:
    if path.is_file() and time.time() - path.stat().st_mtime > JOURNAL_LIFE_S:
        path.unlink()
    entries = path.read_text(errors="replace").split(BETWEEN_VISITS) if path.is_file() else []
    return [entry.strip() for entry in entries if entry.strip()]


def _add_to_journal(path: Path, output: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("a") as journal:
            journal.write(f"{BETWEEN_VISITS}{output}\n")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


class LocalPlace(Generic[Plan]):
    """A back end adds the jobs that its harness runs."""

    def __init__(self, suite: Suite[Plan], workspace: Workspace) -> None:
        self.suite, self.workspace, self.identity = suite, workspace, workspace.identity(suite)

    def turn(self) -> AbstractContextManager[object]:
        return machine_turn()
