"""Puts every set into one space: the features that all have, scaled by the reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from calib.audit.neighbours import nearest
from calib.audit.points import Floats, Indices, LeftOut, Points
from calib.audit.settings import Settings, matches
from calib.core.errors import BadInput


@dataclass(frozen=True)
class Placed:
    """`scaled` has a row for each member, and `reference` one for each reference point.

    Members of any set with equal features share an identity.
    """

    name: str
    points: Points
    scaled: Floats
    identities: Indices
    reference: Floats

    @cached_property
    def distinct(self) -> Indices:
        return np.sort(np.unique(self.identities, return_index=True)[1])

    @cached_property
    def reach(self) -> tuple[Indices, Floats]:
        """For each reference point, the nearest member and its distance."""
        found, distances = nearest(self.reference, self.scaled[self.distinct])
        return self.distinct[found], distances


@dataclass(frozen=True)
class Space:
    features: tuple[str, ...]
    unused: tuple[LeftOut, ...]
    scale: str
    reference: Placed
    others: tuple[Placed, ...]
    notes: tuple[str, ...]

    @property
    def everyone(self) -> tuple[Placed, ...]:
        return (self.reference, *self.others)


@dataclass(frozen=True)
class Component:
    share_of_variance: float
    loadings: Mapping[str, float]


def common_space(sets: Mapping[str, Points], settings: Settings) -> Space:
    """The first set is the reference."""
    features, unused = _shared_features(sets, settings)
    whole = [_complete(name, points, features) for name, points in sets.items()]
    # Adding zero makes -0.0 and 0.0 the same bytes.
    raw = [np.column_stack([each.features[name] for name in features]) + 0.0 for each in whole]
    scale = settings.scale or ("linear" if whole[0].kind == "table" else "log")
    values = [np.sign(each) * np.log1p(np.abs(each)) for each in raw] if scale == "log" else raw
    pooled = np.vstack(values)
    is_flat, is_constant = np.ptp(values[0], axis=0) == 0, np.ptp(pooled, axis=0) == 0
    spread = np.where(is_flat, pooled.std(axis=0), values[0].std(axis=0))
    notes = [
        f"{name!r} does not vary in the reference, so its spread over all sets scales it"
        for name, borrows in zip(features, is_flat & ~is_constant, strict=True)
        if borrows
    ]
    # A constant would only thin out the mean over features. With nothing else, every distance is zero.
    kept = np.flatnonzero(~is_constant | is_constant.all())
    unused += [LeftOut(name, "it is the same everywhere") for name in np.delete(features, kept).tolist()]
    centre, spread = values[0].mean(axis=0), np.where(is_constant | (spread == 0), 1, spread)
    seen: dict[bytes, int] = {}
    identities = [
        np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows], np.intp) for rows in raw
    ]
    scaled = [((each - centre) / spread)[:, kept] for each in values]
    placed = [Placed(*parts, scaled[0]) for parts in zip(sets, whole, scaled, identities, strict=True)]
    names = tuple(features[at] for at in kept)
    return Space(names, tuple(unused), scale, placed[0], tuple(placed[1:]), tuple(notes))


def principal_components(space: Space) -> tuple[Component, ...]:
    """Each set weighs the same, so that a large one does not choose the view."""
    sets = [each.scaled for each in space.everyone]
    weights = np.concatenate([np.full(len(each), 1 / len(each)) for each in sets])
    covariance = np.atleast_2d(np.cov(np.vstack(sets), rowvar=False, aweights=weights, ddof=0))
    variances, directions = np.linalg.eigh(covariance)
    components = []
    for variance, direction in zip(variances[::-1], directions.T[::-1], strict=True):
        if variance > 1e-12 * max(variances.sum(), 1e-12):
            signed = direction * np.sign(direction[np.abs(direction).round(9).argmax()])
            loadings = dict(zip(space.features, signed.tolist(), strict=True))
            components.append(Component(float(variance / variances.sum()), loadings))
    return tuple(components)


def _shared_features(sets: Mapping[str, Points], settings: Settings) -> tuple[list[str], list[LeftOut]]:
    features, unused = [], []
    for feature in dict.fromkeys(name for points in sets.values() for name in points.features):
        if matches(feature, settings.ignored) or not matches(feature, settings.features or ["*"]):
            continue
        lacking = [
            name
            for name, points in sets.items()
            if feature not in points.features or np.isnan(points.features[feature]).mean() >= 0.5
        ]
        if not lacking:
            features.append(feature)
        elif any(np.isfinite(points.features.get(feature, np.nan)).any() for points in sets.values()):
            unused.append(LeftOut(feature, f"half or more of the members lack it in {', '.join(lacking)}"))
    if not features:
        held = [
            f"{name!r} has {[key for key, column in points.features.items() if np.isfinite(column).any()]}"
            for name, points in sets.items()
        ]
        raise BadInput("the sets have no numeric feature in common", "; ".join(held))
    return features, unused


def _complete(name: str, points: Points, features: Sequence[str]) -> Points:
    gaps = np.column_stack([np.isnan(points.features[each]) for each in features])
    lacks = np.asarray(gaps.any(axis=1))
    if lacks.all():
        raise BadInput(f"every member of {name!r} lacks some feature", "leave some out with --ignore")
    left_out = [
        LeftOut(points.members[at], "it lacks " + ", ".join(compress(features, gaps[at])))
        for at in np.flatnonzero(lacks)
    ]
    return replace(points.only(~lacks), left_out=(*points.left_out, *left_out))
