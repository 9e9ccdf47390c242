"""Compares two calibrations, giving each value the benefit of its interval."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal

from calib.core.calibration import Calibration, Status
from calib.core.units import UnitError, convert
from calib.report.terminal import columns, heading, paragraphs, visible, wrapped
from calib.report.wording import amount, counted, provenance_text, status_name, with_interval

Outcome = Literal["differs", "unit_clash", "status_changed", "only_a", "only_b", "agrees", "no_value"]

TITLES: dict[Outcome, str] = {
    "differs": "beyond their intervals",
    "unit_clash": "in units that do not convert",
    "status_changed": "changed status",
    "only_a": "only in A",
    "only_b": "only in B",
    "agrees": "in agreement",
    "no_value": "without a value in either",
}
NAMED_ONLY = ("agrees", "no_value")
ROUNDING = 1e-9


@dataclass(frozen=True)
class Side:
    """A parameter without its evidence."""

    status: Status
    value: float | None
    unit: str
    interval: tuple[float, float] | None

    def in_unit(self, unit: str) -> "Side":
        """Raises UnitError."""
        ends = [convert(end, self.unit, unit) for end in self.interval or ()]
        value = convert(self.value or 0, self.unit, unit)
        return Side(
            self.status, None if self.value is None else value, unit, (ends[0], ends[1]) if ends else None
        )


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


def sides_of(calibration: Calibration) -> dict[str, Side]:
    return {name: Side(p.status, p.value, p.unit, p.interval) for name, p in calibration.parameters.items()}


def compare(a: Calibration, b: Calibration) -> Difference:
    a_sides, b_sides = sides_of(a), sides_of(b)
    parameters = {name: _compare(a_sides.get(name), b_sides.get(name)) for name in a_sides | b_sides}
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


def _compare(a: Side | None, b: Side | None) -> Comparison:
    if a is None or b is None:
        return Comparison("only_a" if a else "only_b", a, b)
    if a.value is None or b.value is None:
        return Comparison("no_value" if a.status == b.status else "status_changed", a, b)
    try:
        converted = b.in_unit(a.unit)
    except UnitError:
        return Comparison("unit_clash", a, b)
    value = converted.value or 0
    if math.inf in map(abs, (value, *(converted.interval or ()))):
        return Comparison("differs", a, b)
    outcome: Outcome = "agrees" if a.status == b.status else "status_changed"
    if not _overlap(a.interval or (a.value, a.value), converted.interval or (value, value)):
        outcome = "differs"
    change = (value - a.value) / abs(a.value) if a.value else math.inf
    return Comparison(outcome, a, converted, change if math.isfinite(change) else None)


def _overlap(ours: tuple[float, float], theirs: tuple[float, float]) -> bool:
    start, end = max(ours[0], theirs[0]), min(ours[1], theirs[1])
    return start <= end or math.isclose(start, end, rel_tol=ROUNDING)


def difference_table(difference: Difference, a_name: str, b_name: str) -> str:
    counts = []
    sections = [[visible(f"A: {a_name}"), visible(f"B: {b_name}")]]
    if difference.provenance:
        rows = [
            (key if side == "a" else "", f"{side.upper()}: {provenance_text(key, value)}")
            for key, sides in difference.provenance.items()
            for side, value in sides.items()
        ]
        sections.append([heading("provenance that differs"), *columns(rows)])
    for outcome, title in TITLES.items():
        chosen = {name: each for name, each in difference.parameters.items() if each.outcome == outcome}
        if chosen:
            counts.append(f"{len(chosen)} {title}")
            lines = wrapped(", ".join(chosen), rest="  ") if outcome in NAMED_ONLY else _table(chosen)
            sections.append([heading(counts[-1]), *lines])
    total = counted(len(difference.parameters), "parameter")
    sections.append([heading(f"{total}: {', '.join(counts)}" if counts else total)])
    return paragraphs(*sections)


def _table(comparisons: dict[str, Comparison]) -> list[str]:
    rows = [
        (name, *_cells(each.a), *_cells(each.b), "" if each.change is None else f"{each.change:+.1%}")
        for name, each in comparisons.items()
    ]
    titles = ("", "A", "", "B", "", "change")
    header = [
        title if any(column) else "" for title, column in zip(titles, zip(*rows, strict=True), strict=True)
    ]
    return list(columns([header, *rows], right=[5], statuses=[2, 4]))


def _cells(side: Side | None) -> tuple[str, str]:
    if side is None:
        return "", ""
    value = "-" if side.value is None else with_interval(side.value, side.interval, side.unit)
    return value, status_name(side.status)
