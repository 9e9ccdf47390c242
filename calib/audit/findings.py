"""Runs every part of an audit, and holds what audit.json says."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from calib.audit.conflicts import Conflicts, conflicts_in
from calib.audit.coverage import MOST_LISTED, Coverage, Spread, Uncovered, coverage_of, uncovered_by_all
from calib.audit.points import Kind, LeftOut
from calib.audit.private import flags_without_values
from calib.audit.settings import Settings
from calib.audit.space import Component, Placed, Space, principal_components
from calib.audit.training import Training, use_as_training

MOST_COMPONENTS = 10


@dataclass(frozen=True)
class SetFindings:
    """`sizes` and `files` are for sources. The reference has no `coverage`."""

    kind: Kind
    members: int
    duplicates: int
    columns: Mapping[str, tuple[str, ...]]
    left_out_count: int
    left_out: tuple[LeftOut, ...]
    coverage: Coverage | None
    conflicts: Conflicts | None
    sizes: Mapping[str, Spread]
    files: Mapping[str, Mapping[str, int]]


@dataclass(frozen=True)
class Audit:
    """`sets` has the reference first. `conflicts` is over all of them together."""

    reference: str
    settings: Settings
    features: tuple[str, ...]
    unused_features: tuple[LeftOut, ...]
    components: tuple[Component, ...]
    sets: Mapping[str, SetFindings]
    uncovered: Uncovered
    conflicts: Conflicts | None
    training: Training
    notes: tuple[str, ...]


def audit_of(space: Space, settings: Settings) -> Audit:
    training = use_as_training(space, settings)
    notes = [f"{each.name}: {note}" for each in space.everyone for note in each.points.notes]
    notes += [
        f"{each.name}: {len(gone):,} left out, the first being {gone[0].name}: {gone[0].reason}"
        for each in space.everyone
        if (gone := each.points.left_out)
    ]
    notes += [f"the feature {each.name!r} is not used: {each.reason}" for each in space.unused]
    return Audit(
        space.reference.name,
        replace(settings, scale=space.scale, cpp_flags=flags_without_values(settings.cpp_flags)),
        space.features,
        space.unused,
        principal_components(space)[:MOST_COMPONENTS],
        {each.name: _findings(each, space, settings) for each in space.everyone},
        uncovered_by_all(space, settings.radius),
        conflicts_in(space.everyone, space.features),
        training,
        (*notes, *space.notes, *training.notes),
    )


def _findings(placed: Placed, space: Space, settings: Settings) -> SetFindings:
    points = placed.points
    files = points.members[: MOST_LISTED if points.sizes else 0]
    return SetFindings(
        points.kind,
        len(points),
        len(points) - len(placed.distinct),
        {role: keys for role, keys in points.columns.items() if keys},
        len(points.left_out),
        points.left_out[:MOST_LISTED],
        None if placed is space.reference else coverage_of(placed, space.reference, settings),
        conflicts_in([placed], space.features),
        {name: Spread.of(values) for name, values in points.sizes.items()},
        {file: {name: int(each[at]) for name, each in points.sizes.items()} for at, file in enumerate(files)},
    )
