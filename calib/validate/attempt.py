"""Puts one run through the stages that need no other parameter."""

from collections.abc import Mapping, Sequence

from calib.core.calibration import Attempt
from calib.core.formula import Reference
from calib.core.method import Concluding, Experiment
from calib.core.samples import Visit
from calib.core.trial import Trial
from calib.core.verdict import STAGES, Verdict, combine
from calib.counters.metrics import NO_PMU
from calib.validate.bounds import Unavailable
from calib.validate.consistency import NOTHING_TO_COMPARE, applies, check_known, check_reported
from calib.validate.counters import check_counters, counted_metrics
from calib.validate.estimate import Estimate, Sorted, estimate, sort_samples
from calib.validate.neighbour import QuietRate
from calib.validate.range import check_physical, check_range
from calib.validate.stability import NEVER_FREE, check_peak_held, check_stability, disturbed


def stopped_attempt(trial: Trial[Concluding], reached: dict[str, Verdict], why: str) -> Attempt:
    """A try that gave no samples."""
    stages = {stage: reached.get(stage, Verdict.skip(why)) for stage in STAGES}
    return Attempt(trial.experiment.variant, stages, trial.experiment.summary)


def judge_run(
    trial: Trial[Experiment], code: Verdict, visits: Sequence[Visit], quiet: QuietRate
) -> tuple[Attempt, float]:
    """A CPU's attempt, and the instructions a cycle that its value implies."""
    experiment, quiet_rate = trial.experiment, quiet.rate
    samples = sort_samples(experiment, visits, quiet_rate)
    step_ns = max(visit.timer_step_ns for visit in visits)
    result = estimate(experiment, samples, min(step_ns / experiment.run.span_ns, 1 / 400))
    if all(visit.no_pmu for visit in visits):
        counters = Verdict.skip(*NO_PMU[visits[0].no_pmu])
    else:
        counters = check_counters(trial.measure.counters, counted_metrics(visits), not_yet)
    stages = {
        "code": code,
        "counters": counters,
        "stability": check_stability(experiment, visits, samples, result, trial.again),
    }
    if not (quiet.is_of_a_free_core or experiment.run.shares_core or stages["stability"].failed):
        stages["stability"] = disturbed(trial.again, NEVER_FREE)
    finding = result.finding
    if finding:
        stages["range"] = check_physical(finding, experiment.at_least, trial.method_unit, quiet_rate)
    if finding and experiment.peak:
        held = check_peak_held(
            trial.declared(finding.value), trial.earlier, experiment.spread_limit, trial.again
        )
        stages["stability"] = combine([stages["stability"], held])
    return attempt_of(trial, stages, samples, result), finding.instructions_per_cycle if finding else 0


def attempt_of(
    trial: Trial[Concluding], reached: Mapping[str, Verdict], samples: Sorted, result: Estimate
) -> Attempt:
    """Adds the spec's own range and known values to the verdicts `reached`."""
    measure, experiment, finding, declared = trial.measure, trial.experiment, result.finding, trial.declared
    stages = {stage: reached.get(stage, Verdict.skip("there is no value")) for stage in STAGES}
    if finding:
        value, ranges = declared(finding.value), [stages["range"]]
        if measure.range and not any(bound.reads for bound in measure.range):
            ranges.insert(0, check_range(measure, value, not_yet))
        names = (trial.machine.device, trial.machine.microarchitecture)
        fixed = [k for k in measure.known if applies(k, names) and not k.value.reads | k.tolerance.reads]
        comparisons = [check_known(measure, known, value, not_yet) for known in fixed]
        if experiment.reported:
            comparisons.append(check_reported(finding.value, *experiment.reported, trial.machine))
        stages |= {"range": combine(ranges), "consistency": combine(comparisons or [NOTHING_TO_COMPARE])}
    return Attempt(
        experiment.variant,
        stages,
        experiment.summary,
        observed=declared(finding.value) if finding else None,
        interval=(declared(result.interval[0]), declared(result.interval[1])) if finding else None,
        samples=tuple(map(declared, result.samples)),
        samples_taken=samples.taken,
        samples_disturbed=samples.disturbed,
        outliers=samples.outliers,
        curve=result.curve,
        notes=finding.notes if finding else (),
    )


def not_yet(reference: Reference) -> tuple[float, str]:
    raise Unavailable(f"{reference} is compared after the last try")
