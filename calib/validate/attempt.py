"""Puts one run through the stages that need no other parameter."""

from collections.abc import Sequence
from dataclasses import dataclass

from calib.core.calibration import Attempt
from calib.core.machine import Machine
from calib.core.samples import Visit
from calib.core.units import convert
from calib.core.verdict import STAGES, Verdict, combine
from calib.counters.metrics import NO_PMU
from calib.methods.method import Experiment
from calib.spec import Measure, Reference
from calib.validate.bounds import Unavailable
from calib.validate.consistency import NOTHING_TO_COMPARE, applies, check_known, check_reported
from calib.validate.counters import check_counters, counted_metrics
from calib.validate.estimate import estimate, sort_samples
from calib.validate.range import check_physical, check_range
from calib.validate.stability import check_peak_held, check_stability


@dataclass(frozen=True)
class Trial:
    """An experiment for a measure. Its findings are in `method_unit`; `earlier` tries failed."""

    measure: Measure
    experiment: Experiment
    method_unit: str
    machine: Machine
    earlier: tuple[Attempt, ...] = ()


def stopped_attempt(trial: Trial, reached: dict[str, Verdict], why: str) -> Attempt:
    """A try that gave no samples."""
    stages = {stage: reached.get(stage, Verdict.skip(why)) for stage in STAGES}
    return Attempt(trial.experiment.variant, stages, trial.experiment.benchmark.claims[0].summary)


def judge_run(
    trial: Trial, code: Verdict, visits: Sequence[Visit], quiet_rate: float
) -> tuple[Attempt, float]:
    """The attempt, and the instructions a cycle that its value implies."""
    measure, experiment = trial.measure, trial.experiment
    samples = sort_samples(experiment, visits, quiet_rate)
    step_ns = max(visit.timer_step_ns for visit in visits)
    result = estimate(experiment, samples, min(step_ns / experiment.run.span_ns, 1 / 400))
    if all(visit.no_pmu for visit in visits):
        counters = Verdict.skip(*NO_PMU[visits[0].no_pmu])
    else:
        counters = check_counters(measure.counters, counted_metrics(visits), _not_yet)
    stages = {
        "code": code,
        "counters": counters,
        "stability": check_stability(experiment, visits, samples, result),
        "range": Verdict.skip("there is no value"),
        "consistency": Verdict.skip("there is no value"),
    }

    def declared(value: float) -> float:
        return tidy(convert(value, trial.method_unit, measure.unit))

    finding = result.finding
    if finding:
        value = declared(finding.value)
        if experiment.peak:
            stages["stability"] = combine(
                [stages["stability"], check_peak_held(value, trial.earlier, experiment.spread_limit)]
            )
        ranges = [check_physical(finding, experiment.at_least, trial.method_unit, quiet_rate)]
        if measure.range and not any(bound.reads for bound in measure.range):
            ranges.insert(0, check_range(measure, value, _not_yet))
        names = (trial.machine.device, trial.machine.microarchitecture)
        fixed = [k for k in measure.known if applies(k, names) and not k.value.reads | k.tolerance.reads]
        comparisons = [check_known(measure, known, value, _not_yet) for known in fixed]
        if experiment.reported:
            comparisons.append(check_reported(finding.value, *experiment.reported, trial.machine))
        stages |= {"range": combine(ranges), "consistency": combine(comparisons or [NOTHING_TO_COMPARE])}

    attempt = Attempt(
        experiment.variant,
        stages,
        experiment.benchmark.claims[0].summary,
        observed=declared(finding.value) if finding else None,
        interval=(declared(result.interval[0]), declared(result.interval[1])) if finding else None,
        samples=tuple(map(declared, result.samples)),
        samples_taken=samples.taken,
        samples_disturbed=samples.disturbed,
        outliers=samples.outliers,
        curve=result.curve,
        notes=finding.notes if finding else (),
    )
    return attempt, finding.instructions_per_cycle if finding else 0


def _not_yet(reference: Reference) -> tuple[float, str]:
    raise Unavailable(f"{reference} is compared after the last try")


def tidy(value: float) -> float:
    """Whole numbers stay exact; the rest keep five digits, which is more than any timing supports."""
    return int(value) if value % 1 == 0 and abs(value) < 2**53 else float(f"{value:.5g}")
