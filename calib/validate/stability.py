"""Stage 3: the run was undisturbed, did the work, and repeats."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from calib.core.calibration import Attempt
from calib.core.method import Concluding, Experiment
from calib.core.samples import Visit
from calib.core.trial import BUILD_AGAIN
from calib.core.verdict import Verdict
from calib.validate.estimate import FEWEST_VISITS, Estimate, Sorted, visits_needed

DOUBLING_SLACK = 0.1
LEAST_AGREEMENT = 0.8
NEVER_FREE = (
    "the probe never ran steadily at its best rate, so a neighbour may have shared the core throughout"
)


def disturbed(again: str, reason: str = "") -> Verdict:
    """`again` is how the place repeats a run."""
    remedy = f"{again} when the machine is idle, or choose another core with cpu(core = N)"
    return Verdict("fail", reason, remedy, disturbed=True)


def check_stability(
    experiment: Experiment,
    visits: Sequence[Visit],
    samples: Sorted,
    result: Estimate,
    again: str = BUILD_AGAIN,
) -> Verdict:
    if not all(run.correct for visit in visits for run in visit.points):
        return Verdict.fail("the benchmark computed a wrong result", "suspect the compiler, or an emulator")
    if experiment.searches and sum(visit.points[0].found > 0 for visit in visits) < FEWEST_VISITS:
        unended = disturbed(again, "the search among pages seldom came to an end")
        return replace(unended, remedy=f"{unended.remedy}; or `assume` the value")
    usable = samples.fewest_visits(experiment.run.points)
    if usable < (needed := visits_needed(experiment)):
        return disturbed(
            again,
            f"only {usable} of the {needed} visits needed are usable: a neighbour or a changing clock "
            f"disturbed {samples.disturbed} of {samples.taken} samples, and {samples.outliers} were outliers",
        )
    if experiment.between and (moved := _check_unmoved(experiment, samples)):
        return moved
    return check_estimate(experiment, samples, result, disturbed(again))


def _check_unmoved(experiment: Experiment, samples: Sorted) -> Verdict | None:
    """A median over several pairs of cores would be the figure of none."""
    times = [median(timing.ns for timing in timings) for visit in samples.kept for timings in visit.values()]
    if max(times) <= (1 + 2 * experiment.spread_limit) * min(times):
        return None
    return Verdict.fail(
        f"the slowest visit took {max(times) / max(min(times), 1e-3):.1f} times as long as the fastest, "
        "as if a hypervisor had moved the CPUs to other cores",
        "measure on a machine whose virtual CPUs are pinned, or `assume` the value",
    )


def check_estimate(experiment: Concluding, samples: Sorted, result: Estimate, unsteady: Verdict) -> Verdict:
    """Twice the work takes twice as long, and the visits agree. A failure has the remedy of `unsteady`."""
    # A sweep's points on a step are noisy by nature, so a sweep is judged by its typical point.
    ratios = list(samples.doubling.values())
    ratios = [median(ratios)] if experiment.curve and ratios else ratios
    doubling = max(ratios, key=lambda ratio: abs(ratio - 2), default=None)
    doubled = "" if doubling is None else f"twice the work took {doubling:.2f} times as long"
    if doubling is not None and abs(doubling / 2 - 1) > DOUBLING_SLACK:
        return replace(unsteady, reason=doubled, remedy=f"other work is being timed; {unsteady.remedy}")
    if result.finding is None:
        assert result.problem
        cause, remedy = result.problem.cause, result.problem.remedy
        return Verdict.fail(cause, remedy) if remedy else replace(unsteady, reason=cause)
    if result.agreement < LEAST_AGREEMENT:
        return replace(unsteady, reason=f"only {result.agreement:.0%} of resamplings show any value")
    low, high = result.interval
    spread = (high - low) / 2 / max(abs(result.finding.value), 1e-12)
    if spread > experiment.spread_limit:
        return replace(unsteady, reason=f"spread {spread:.1%} is over {experiment.spread_limit:.0%}")
    return Verdict.ok(
        f"spread {spread:.1%} over {samples.fewest_visits(experiment.points)} visits; of {samples.taken} "
        f"samples, {samples.disturbed} disturbed and {samples.outliers} outliers were set aside; "
        f"{doubled or 'its work is fixed, so it was not doubled'}"
    )


def check_peak_held(
    value: float, earlier: Sequence[Attempt], slack: float, again: str = BUILD_AGAIN
) -> Verdict:
    """A variant that is steady because it is slow must not stand in for a faster one that was not."""
    reached = [each.interval[0] for each in earlier if each.interval and not each.stages["range"].failed]
    if value < (1 - slack) * max(reached, default=0):
        return disturbed(again, f"{value:.4g} is short of the {max(reached):.4g} that an earlier try reached")
    return Verdict.skip("no earlier try was faster")
