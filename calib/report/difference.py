"""Compares two calibrations, giving each value the benefit of its interval."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Literal

from calib.core.calibration import Calibration, Parameter, Status
from calib.core.units import UnitError, convert
from calib.report.wording import amount

Outcome = Literal["differs", "unit_clash", "status_changed", "only_a", "only_b", "agrees", "no_value"]

ROUNDING = 1e-9


@dataclass(frozen=True)
class Side:
    status: Status
    value: float | None
    unit: str
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Comparison:
    """`b` is in `a`'s unit where it can be. `change` is b less a, as a share of a."""

    outcome: Outcome
    a: Side | None
    b: Side | None
    change: float | None = None


@dataclass(frozen=True)
class Difference:
    """`provenance` holds the entries that differ. They alone do not make the results differ."""

    same: bool
    provenance: dict[str, dict[str, Any]]
    parameters: dict[str, Comparison]


def compare(a: Calibration, b: Calibration) -> Difference:
    parameters = {
        name: _compare(_side(a.parameters.get(name)), _side(b.parameters.get(name)))
        for name in {**a.parameters, **b.parameters}
    }
    ours, theirs = _context(a), _context(b)
    provenance = {
        key: {"a": ours.get(key), "b": theirs.get(key)}
        for key in ours | theirs
        if ours.get(key) != theirs.get(key)
    }
    same = all(each.outcome in ("agrees", "no_value") for each in parameters.values())
    return Difference(same, provenance, parameters)


def drift(a: Calibration, b: Calibration, share: float, only: Sequence[str] = ()) -> list[str]:
    """How `b` has left `a`, a line for each parameter. A neighbour may take an optional value away."""
    lines, compared = [], 0
    for name, each in compare(a, b).parameters.items():
        before = a.parameters.get(name)
        wanted = not only or any(fnmatchcase(name, pattern) for pattern in only)
        if not (wanted and before and before.value is not None and before.status != "assumed"):
            continue
        if each.b is None or each.b.value is None or each.outcome == "unit_clash":
            lines += [f"{name} has no value to compare any more"] * (not before.optional)
            continue
        compared += 1
        if each.outcome == "differs" and (each.change is None or abs(each.change) > share):
            lines.append(
                f"{name} went from {amount(before.value, before.unit)} to {amount(each.b.value, each.b.unit)}"
            )
    return lines or ["no parameter has a value in both"] * (not compared)


def _context(calibration: Calibration) -> dict[str, Any]:
    identity = {f"target_{key}": value for key, value in asdict(calibration.target).items()}
    return {**identity, **calibration.provenance}


def _side(parameter: Parameter | None) -> Side | None:
    if parameter is None:
        return None
    return Side(parameter.status, parameter.value, parameter.unit, parameter.interval)


def _compare(a: Side | None, b: Side | None) -> Comparison:
    if a is None or b is None:
        return Comparison("only_a" if a else "only_b", a, b)
    if a.value is None or b.value is None:
        return Comparison("no_value" if a.status == b.status else "status_changed", a, b)
    try:
        value, *ends = (convert(each, b.unit, a.unit) for each in (b.value, *(b.interval or ())))
    except UnitError:
        return Comparison("unit_clash", a, b)
    if math.inf in map(abs, (value, *ends)):
        return Comparison("differs", a, b)
    b = replace(b, value=value, unit=a.unit, interval=(ends[0], ends[1]) if ends else None)
    outcome: Outcome = "agrees" if a.status == b.status else "status_changed"
    if not _overlap(a.interval or (a.value, a.value), b.interval or (value, value)):
        outcome = "differs"
    change = (value - a.value) / abs(a.value) if a.value else math.inf
    return Comparison(outcome, a, b, change if math.isfinite(change) else None)


def _overlap(ours: tuple[float, float], theirs: tuple[float, float]) -> bool:
    start, end = max(ours[0], theirs[0]), min(ours[1], theirs[1])
    return start <= end or math.isclose(start, end, rel_tol=ROUNDING)
