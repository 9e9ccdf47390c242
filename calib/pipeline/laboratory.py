"""What every kind of target's measuring has in common: tasks, their tries, and their cached results."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import Any

from calib.core.calibration import Attempt, Parameter, Status
from calib.core.checked_spec import Measure
from calib.core.errors import CalibError
from calib.core.machine import Machine
from calib.core.method import Inconclusive, Unsupported
from calib.core.progress import Progress
from calib.core.verdict import Verdict
from calib.pipeline.cache import Cache, Result, digest, own_digest


@dataclass(frozen=True)
class Task:
    """A measure whose arguments have values. `key` covers all that its result depends on.

    It is `needed` when it is required, or when other measures build on it.
    """

    measure: Measure
    arguments: Mapping[str, float | str]
    key: str
    needed: bool


@dataclass(frozen=True)
class Moved:
    """The arguments at which a packed run answers a measure. `note` says so if they are not the spec's."""

    arguments: Mapping[str, float | str]
    note: str = ""


class NotRecorded(CalibError):
    """A packed run has no point that can stand for the one that a measure needs."""


@dataclass
class Tries:
    """`files` maps the path of each piece of evidence to its digest in the cache."""

    attempts: list[Attempt] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)


class Laboratory(ABC):
    """One machine and its compiler, for the length of a build. `tools` is whatever else decides a result."""

    def __init__(self, machine: Machine, tools: object, cache: Cache, progress: Progress, run: bool) -> None:
        self.machine, self.cache, self.progress, self.runs = machine, cache, progress, run
        self.worked = False
        self._results: dict[str, Result | None] = {}
        self._tries: dict[str, Tries] = {}
        # Memory that is ballooned in and out does not make it another machine.
        facts = {name: value for name, value in machine.facts.items() if name not in ("dram_size", "clock")}
        identity = replace(machine, features=frozenset(), facts=facts), sorted(machine.features)
        self._context = digest(own_digest(), identity, tools)

    @abstractmethod
    def try_each(self, tasks: Sequence[Task], waiting: int) -> None:
        """One try at each task. `waiting` counts the measures that cannot be planned yet."""

    @abstractmethod
    def provenance(self, ran: Sequence[Result]) -> dict[str, Any]:
        """What a paper must cite about the tools, and about the results that `ran`."""

    @property
    def standard(self) -> float:
        """What results are held to. When it rises, finished ones may have to be measured again."""
        return 0

    @property
    def table(self) -> str:
        """The architecture whose entries of isa/ are used."""
        return self.machine.arch

    def task(self, measure: Measure, arguments: Mapping[str, float | str], built_on: bool) -> Task:
        formulas = [
            *(measure.range or ()),
            *(expected.bound for expected in measure.counters),
            *(formula for known in measure.known for formula in (known.value, known.tolerance)),
        ]
        texts = [expected.text for expected in measure.counters] + [known.text for known in measure.known]
        limits = (texts, [formula.term for formula in formulas], [known.device for known in measure.known])
        asked = (measure.name, measure.unit, measure.method, sorted(arguments.items()), measure.code, limits)
        return Task(measure, arguments, digest(self._context, asked), built_on or not measure.optional)

    def result(self, task: Task, reuse: bool) -> Result | None:
        """None until the task is done."""
        if task.key not in self._results:
            self._results[task.key] = self.cache.result(task.key) if reuse else None
        return self._results[task.key]

    def cached(self, task: Task) -> Result | None:
        """For a measure that this build leaves out."""
        return self.cache.result(task.key)

    def _tries_of(self, task: Task) -> Tries:
        return self._tries.setdefault(task.key, Tries())

    def _refuse(self, task: Task, why: Unsupported | Inconclusive) -> None:
        """Ends a task that its method cannot plan."""
        blank = Parameter("unsupported", None, task.measure.unit, reason=why.cause)
        refused = (
            blank if isinstance(why, Unsupported) else replace(blank, status="rejected", remedy=why.remedy)
        )
        self._finish(task, Result(refused, {}), True)

    def _finish(self, task: Task, result: Result, keep: bool) -> None:
        self._tries.pop(task.key, None)
        self._results[task.key] = result
        if keep:
            self.cache.keep_result(task.key, result)


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def decided(unit: str, attempts: Sequence[Attempt], failure: Verdict | None, machine: Machine) -> Parameter:
    last = attempts[-1]
    blank = Parameter("not_run", None, unit, stages=last.stages, attempts=tuple(attempts))
    if failure:
        seen = next((each.observed for each in reversed(attempts) if each.observed is not None), None)
        return replace(blank, status="rejected", reason=failure.reason, remedy=failure.remedy, observed=seen)
    if last.observed is None:
        return replace(blank, reason="its code is proved, and --no-run stops there")
    status: Status = "simulated" if machine.simulator else "measured"
    return replace(blank, status=status, value=last.observed, interval=last.interval)
