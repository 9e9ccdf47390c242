"""How near a set comes to the reference."""

from dataclasses import dataclass

import numpy as np

from calib.audit.neighbours import nearest
from calib.audit.points import Floats
from calib.audit.settings import Settings
from calib.audit.space import Placed, Space

MOST_LISTED = 10_000
MOST_SAMPLED = 5_000


@dataclass(frozen=True)
class Spread:
    count: int
    least: float
    median: float
    mean: float
    p90: float
    most: float

    @classmethod
    def of(cls, values: Floats) -> "Spread":
        least, median, p90, most = np.percentile(values, (0, 50, 90, 100)).tolist()
        return cls(len(values), least, median, float(values.mean()), p90, most)


@dataclass(frozen=True)
class Nearest:
    reference: str
    set: str
    member: str
    distance: float


@dataclass(frozen=True)
class Coverage:
    """`distance` runs from the reference to the set. `nearest` is None where it would be too long."""

    covered: int
    share_covered: float
    distance: Spread
    distance_to_reference: Spread
    copies_of_reference: int
    nearest: tuple[Nearest, ...] | None


@dataclass(frozen=True)
class Uncovered:
    count: int
    farthest: tuple[Nearest, ...]


def coverage_of(placed: Placed, reference: Placed, settings: Settings) -> Coverage:
    distances = placed.reach[1]
    covered, count = int((distances <= settings.radius).sum()), len(distances)
    sample = np.random.default_rng(settings.seed).permutation(len(placed.scaled))[:MOST_SAMPLED]
    back = nearest(placed.scaled[np.sort(sample)], reference.scaled[reference.distinct])[1]
    copies = int(np.isin(placed.identities, reference.identities).sum())
    pairs = tuple(_pair(placed, reference, at) for at in range(count)) if count <= MOST_LISTED else None
    return Coverage(covered, covered / count, Spread.of(distances), Spread.of(back), copies, pairs)


def uncovered_by_all(space: Space, radius: float) -> Uncovered:
    distances = np.array([each.reach[1] for each in space.others])
    least, closest = distances.min(axis=0), distances.argmin(axis=0)
    count = int((least > radius).sum())
    farthest = np.argsort(-least, kind="stable")[: min(count, MOST_LISTED)].tolist()
    return Uncovered(count, tuple(_pair(space.others[closest[at]], space.reference, at) for at in farthest))


def _pair(placed: Placed, reference: Placed, at: int) -> Nearest:
    member, distance = placed.points.members[placed.reach[0][at]], float(placed.reach[1][at])
    return Nearest(reference.points.members[at], placed.name, member, distance)
