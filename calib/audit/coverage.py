"""How near a set comes to the reference, and how much of it is repetition."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calib.audit.neighbours import nearest
from calib.audit.points import Floats, Indices
from calib.audit.space import Placed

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
class Reach:
    """For each reference point, the set's nearest member."""

    placed: Placed
    members: Indices
    distances: Floats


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


def reach_of(placed: Placed, reference: Placed) -> Reach:
    distinct = _distinct(placed)
    found, distances = nearest(reference.scaled, placed.scaled[distinct])
    return Reach(placed, distinct[found], distances)


def coverage_of(reach: Reach, reference: Placed, radius: float, seed: int) -> Coverage:
    covered, count = int((reach.distances <= radius).sum()), len(reach.distances)
    sample = np.random.default_rng(seed).permutation(len(reach.placed.scaled))[:MOST_SAMPLED]
    back = nearest(reach.placed.scaled[np.sort(sample)], reference.scaled[_distinct(reference)])[1]
    return Coverage(
        covered,
        covered / count,
        Spread.of(reach.distances),
        Spread.of(back),
        int(np.isin(reach.placed.identities, reference.identities).sum()),
        tuple(_pair(reach, reference, at) for at in range(count)) if count <= MOST_LISTED else None,
    )


def uncovered_by_all(reaches: Sequence[Reach], reference: Placed, radius: float) -> Uncovered:
    distances = np.array([each.distances for each in reaches])
    least, closest = distances.min(axis=0), distances.argmin(axis=0)
    count = int((least > radius).sum())
    farthest = np.argsort(-least, kind="stable")[: min(count, MOST_LISTED)].tolist()
    return Uncovered(count, tuple(_pair(reaches[closest[at]], reference, at) for at in farthest))


def duplicates_in(placed: Placed) -> int:
    return len(placed.identities) - len(_distinct(placed))


def _distinct(placed: Placed) -> Indices:
    return np.sort(np.unique(placed.identities, return_index=True)[1])


def _pair(reach: Reach, reference: Placed, at: int) -> Nearest:
    member = reach.placed.points.members[reach.members[at]]
    return Nearest(reference.points.members[at], reach.placed.name, member, float(reach.distances[at]))
