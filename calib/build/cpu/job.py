"""One benchmark under one plan, and how many more visits it wants."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mean

from calib.core.benchmark import RunPlan
from calib.core.samples import Visit
from calib.methods.method import Experiment
from calib.validate.estimate import is_long_sweep, sort_samples, visits_needed
from calib.validate.stability import is_settled

MAKE_UP_VISITS = 12


@dataclass(frozen=True)
class Wish:
    """The next visit, and the seconds that the job can be expected to take from here."""

    plan: RunPlan
    seconds: float


@dataclass
class Job:
    """Measurements that ask for the same share it.

    `readers` are their experiments. With any, the job ends once its visits settle all of them, and a long
    sweep makes up only the points that were disturbed. `seconds` is what each whole visit of this build took.
    """

    key: str
    experiment: Experiment
    binary: Path
    needed: bool = True
    is_retry: bool = False
    wants_every_visit: bool = False
    readers: list[Experiment] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    failure: str = ""

    @property
    def first_visits(self) -> int:
        """Those that it gets whatever they show."""
        may_end_early = self.readers and not self.wants_every_visit
        return visits_needed(self.experiment) if may_end_early else self.experiment.run.visits

    @property
    def is_within_plan(self) -> bool:
        """Whether its next visit is one of those first planned, which no budget counts."""
        return not self.is_retry and len(self.visits) < self.experiment.run.visits

    @property
    def seconds_a_visit(self) -> float:
        """Of a whole visit, with no waiting."""
        return min(self.seconds, default=0)

    def fits(self, visit: Visit) -> bool:
        points, planned = tuple(run.point for run in visit.points), self.experiment.run.points
        return points == planned or (self._makes_up_by_point and bool(points) and set(points) < set(planned))

    @property
    def _makes_up_by_point(self) -> bool:
        """A search's points are not, since they stand on the pages that their own visit found."""
        return bool(self.readers) and is_long_sweep(self.experiment) and not self.experiment.searches

    def wish(self, quiet_rate: float) -> Wish | None:
        """None when it wants no more visits."""
        plan, made = self.experiment.run, len(self.visits)
        if self.failure or made >= plan.visits + MAKE_UP_VISITS:
            return None
        each_s = mean(self.seconds or [visit_seconds(plan)])
        samples, needed = (
            sort_samples(self.experiment, self.visits, quiet_rate),
            visits_needed(self.experiment),
        )
        usable = {point: sum(point in visit for visit in samples.kept) for point in plan.points}
        lacking = {point: needed - count for point, count in usable.items() if count < needed}
        if lacking and self._makes_up_by_point:
            chance = (sum(usable.values()) + 1) / (sum(len(visit.points) for visit in self.visits) + 2)
            share = sum(lacking.values()) / len(plan.points)
            return Wish(replace(plan, points=tuple(lacking)), each_s * (1 + share / chance))
        if lacking:
            chance = (min(usable.values()) + 1) / (made + 2)
            return Wish(plan, each_s * max(lacking.values()) / chance)
        whole = sum(len(visit.points) == len(plan.points) for visit in self.visits)
        if whole >= plan.visits or (self.readers and all(is_settled(each, samples) for each in self.readers)):
            return None
        return Wish(plan, each_s * (plan.visits - whole))


def visit_seconds(plan: RunPlan) -> float:
    """A rough guess, before any visit is made."""
    sampling = len(plan.points) * (plan.samples + 3) * (4 * plan.span_ns + 30_000) * 1e-9
    return 0.004 + sampling + plan.memory_bytes * 6e-10 + (plan.idle_ms + plan.busy_ms) / 1000
