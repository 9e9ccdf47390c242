"""Stage 2: the PMU saw what the spec expects."""

from collections.abc import Sequence
from statistics import median

from calib.core.samples import Visit
from calib.core.verdict import Verdict, combine
from calib.counters.metrics import METRICS, NO_PMU
from calib.spec import Expectation, FormulaError, Lookup


def events_for(expectations: Sequence[Expectation]) -> tuple[str, ...]:
    return tuple(sorted({event for expected in expectations for event in METRICS[expected.metric].events}))


def check_counters(expectations: Sequence[Expectation], visits: Sequence[Visit], lookup: Lookup) -> Verdict:
    """The counts are those of the benchmark's first point."""
    if all(visit.no_pmu for visit in visits):
        return Verdict.skip(*NO_PMU[visits[0].no_pmu])
    verdicts = [_check(expected, visits, lookup) for expected in expectations]
    skipped = [verdict for verdict in verdicts if verdict.verdict == "skipped"]
    if skipped and not any(verdict.failed for verdict in verdicts):
        return combine(skipped)  # a stage that ran only in part has not passed
    return combine(verdicts or [Verdict.skip("the spec expects no counter")])


def _check(expected: Expectation, visits: Sequence[Visit], lookup: Lookup) -> Verdict:
    metric = METRICS[expected.metric]
    values = [value for visit in visits if (value := metric.value(visit.points[0].counts)) is not None]
    if not values:
        return Verdict.skip(f"this PMU did not count the events of {expected.metric}")
    try:
        bound = expected.bound.evaluate(lookup)
    except FormulaError as missing:
        return Verdict.skip(f"`{expected.text}` was not checked: {missing}")
    seen = f"{expected.metric} is {median(values):.4g}{metric.unit}"
    if expected.holds(median(values), bound):
        return Verdict.ok(f"{seen}, as `{expected.text}` expects")
    return Verdict.fail(
        f"{seen}, against `{expected.text}`", "the benchmark misses its target; check its arguments"
    )
