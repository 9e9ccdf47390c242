"""Stage 2: the PMU, or a GPU's profiler, saw what the spec expects."""

from collections.abc import Mapping, Sequence
from statistics import median

from calib.core.checked_spec import Expectation
from calib.core.formula import FormulaError, Lookup
from calib.core.protocols.language import kinds, language
from calib.core.samples import Visit
from calib.core.verdict import Verdict, combine
from calib.counters.metrics import METRICS


def events_for(expectations: Sequence[Expectation]) -> tuple[str, ...]:
    return tuple(sorted({event for expected in expectations for event in METRICS[expected.metric].events}))


def counted_metrics(visits: Sequence[Visit]) -> dict[str, float]:
    """Each metric whose events were counted, at the benchmark's first point."""
    seen = {
        name: [value for visit in visits if (value := metric.value(visit.points[0].counts)) is not None]
        for name, metric in METRICS.items()
    }
    return {name: median(values) for name, values in seen.items() if values}


def check_counters(
    expectations: Sequence[Expectation], counted: Mapping[str, float], lookup: Lookup
) -> Verdict:
    verdicts = [_check(expected, counted, lookup) for expected in expectations]
    skipped = [verdict for verdict in verdicts if verdict.verdict == "skipped"]
    if skipped and not any(verdict.failed for verdict in verdicts):
        return combine(skipped)  # a stage that ran only in part has not passed
    return combine(verdicts or [Verdict.skip("the spec expects no counter")])


def _check(expected: Expectation, counted: Mapping[str, float], lookup: Lookup) -> Verdict:
    if expected.metric not in counted:
        return Verdict.skip(f"this machine did not count the events of {expected.metric}")
    try:
        bound = expected.bound.evaluate(lookup)
    except FormulaError as missing:
        return Verdict.skip(f"`{expected.text}` was not checked: {missing}")
    tables = (language(kind).counters() for kind in kinds())
    unit = next(units[expected.metric] for units in tables if expected.metric in units)
    seen = f"{expected.metric} is {counted[expected.metric]:.4g}{unit}"
    if expected.holds(counted[expected.metric], bound):
        return Verdict.ok(f"{seen}, as `{expected.text}` expects")
    remedy = "the benchmark misses its target; check its arguments"
    return Verdict.fail(f"{seen}, against `{expected.text}`", remedy)
