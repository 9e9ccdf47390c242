"""Finds points with equal features and different labels, which no model can tell apart."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calib.audit.space import Placed

MOST_EXAMPLES = 20


@dataclass(frozen=True)
class Claim:
    """`count` members of a set have this label, and `member` is the first."""

    label: str
    count: int
    set: str
    member: str


@dataclass(frozen=True)
class Conflict:
    features: Mapping[str, float]
    claims: tuple[Claim, ...]


@dataclass(frozen=True)
class Conflicts:
    """`places` have more than one label, and hold `points` of the `labelled` members."""

    labelled: int
    places: int
    points: int
    best_accuracy: float
    largest: tuple[Conflict, ...]


def conflicts_in(sets: Sequence[Placed], features: Sequence[str]) -> Conflicts | None:
    """Over the sets taken together. None without labels."""
    identities = np.concatenate([each.identities for each in sets])
    labels = np.concatenate([each.points.labels for each in sets])
    known = labels != ""
    if not known.any():
        return None
    tallies: dict[int, list[int]] = defaultdict(list)
    for (identity, _), count in Counter(zip(identities[known].tolist(), labels[known], strict=True)).items():
        tallies[identity].append(count)
    mixed = {identity: sum(counts) for identity, counts in tallies.items() if len(counts) > 1}
    largest = [_conflict(sets, features, each) for each, _ in Counter(mixed).most_common(MOST_EXAMPLES)]
    labelled, reachable = int(known.sum()), sum(map(max, tallies.values()))
    return Conflicts(labelled, len(mixed), sum(mixed.values()), reachable / labelled, tuple(largest))


def _conflict(sets: Sequence[Placed], features: Sequence[str], identity: int) -> Conflict:
    claims, values = [], {}
    for each in sets:
        rows = np.flatnonzero((each.identities == identity) & (each.points.labels != ""))
        found = np.unique(each.points.labels[rows], return_index=True, return_counts=True)
        for label, first, count in zip(*found, strict=True):
            claims.append(Claim(label, int(count), each.name, each.points.members[rows[first]]))
            values = {name: float(each.points.features[name][rows[first]]) for name in features}
    return Conflict(values, tuple(claims))
