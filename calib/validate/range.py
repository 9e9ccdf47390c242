"""Stage 4: the value is in the spec's range, and physically possible."""

import math

from calib.core.checked_spec import Measure
from calib.core.formula import FormulaError, Lookup
from calib.core.method import Finding
from calib.core.verdict import Verdict
from calib.validate.bounds import amount

NOT_THE_WORK = "the loop is not doing the claimed work; read its listing and its samples"
RATE_SLACK = 1.03


def check_floor(finding: Finding, at_least: tuple[float, str] | None, unit: str) -> Verdict:
    floor, why = at_least or (0, "nothing here can be zero or negative")
    if not floor < finding.value < math.inf:
        return Verdict.fail(f"{amount(finding.value, unit)} is not over {floor:g}: {why}", NOT_THE_WORK)
    return Verdict.ok(f"over the physical floor of {floor:g}")


def check_physical(
    finding: Finding, at_least: tuple[float, str] | None, unit: str, probe_rate: float
) -> Verdict:
    floor = check_floor(finding, at_least, unit)
    if floor.failed or not finding.instructions_per_cycle:
        return floor
    # Without a measured width the probe stands in, with one to spare for a core that is slow at no-ops.
    return check_issue_rate(finding.instructions_per_cycle, math.ceil(probe_rate) + 1, "the probe's limit")


def check_issue_rate(instructions_per_cycle: float, width: float, name: str) -> Verdict:
    rate = f"{instructions_per_cycle:.3g} instructions a cycle"
    if instructions_per_cycle > RATE_SLACK * width:
        return Verdict.fail(f"{rate} is more than the core can issue ({name}, {width:.3g})", NOT_THE_WORK)
    return Verdict.ok(f"{rate} is within {name} ({width:.3g})")


def check_range(measure: Measure, value: float, lookup: Lookup) -> Verdict:
    """A bound that has no value is left out, and the other still holds."""
    assert measure.range
    bounds, notes = [-math.inf, math.inf], []
    for side, formula in enumerate(measure.range):
        try:
            bounds[side] = formula.evaluate(lookup)
        except FormulaError as missing:
            notes.append(f" (`{formula.text}` was not checked: {missing})")
    text = f"{amount(bounds[0], '')} .. {amount(bounds[1], measure.unit)}{''.join(notes)}"
    if len(notes) == 2:
        return Verdict.skip(f"the range{''.join(notes)}")
    if bounds[0] <= value <= bounds[1]:
        return Verdict.ok(f"inside {text}")
    return Verdict.fail(
        f"{amount(value, measure.unit)} is outside {text}",
        f"if the value is right, widen the range: amend {measure.name} {{ range LOW .. HIGH }}",
    )
