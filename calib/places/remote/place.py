"""What every remote place can do with a job."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from calib.core.errors import CalibError, MissingTool

Settings = Mapping[str, Any]
TIME_LIMIT_S = 1800
MOST_RETURNED = 256 << 20  # bytes; a whole library's results are a fortieth of this


class Unreachable(MissingTool):
    """The place did not answer, so the job may or may not be running."""


class JobFailed(CalibError):
    """The job is over, and has no results to give."""


@dataclass(frozen=True)
class Job:
    """Its `id` is chosen before it is submitted. The place then gives it a `handle`, at the time `since`."""

    id: str
    target: str
    handle: str = ""
    since: float = 0


@dataclass(frozen=True)
class State:
    """`ended` has an archive to fetch, whatever its outcome. `detail` says why it waits, or why it failed."""

    phase: Literal["absent", "pending", "running", "pre-empted", "ended", "timed out", "failed"]
    detail: str = ""

    @property
    def is_active(self) -> bool:
        return self.phase in ("pending", "running", "pre-empted")


class Place(ABC):
    """Every step may be repeated: a job with one id runs once."""

    def __init__(self, settings: Settings, kind: str) -> None:
        self.settings, self.kind = settings, kind
        self.time_limit_s = int(settings.get("time_limit", TIME_LIMIT_S))

    @property
    @abstractmethod
    def label(self) -> str:
        """A few words that say where it is."""

    @property
    def address(self) -> str:
        """Whatever decides where a job goes, and is not among its settings."""
        return ""

    @abstractmethod
    def architecture(self) -> str:
        """The CPU's or the GPU's, by `kind`. Empty if it cannot be known beforehand."""

    @abstractmethod
    def submit(self, job: Job, archive: bytes) -> str:
        """Returns the handle."""

    @abstractmethod
    def state(self, job: Job, wait_s: float = 0) -> State:
        """May wait that long for the job to end."""

    @abstractmethod
    def fetch(self, job: Job) -> bytes:
        """The archive of a job that has ended."""

    @abstractmethod
    def clear(self, job: Job) -> None:
        """Stops the job, and removes all that it left."""

    def cited(self, job: Job) -> dict[str, Any]:
        """What only the place knows about a job, for the result's provenance. It does not fail."""
        return {}
