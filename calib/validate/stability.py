"""Stage 3: the run was undisturbed, did the work, and repeats."""

from collections.abc import Sequence
from statistics import median

from calib.core.calibration import Attempt
from calib.core.method import Concluding, Experiment
from calib.core.samples import Visit
from calib.core.verdict import Verdict
from calib.validate.estimate import FEWEST_VISITS, Estimate, Sorted, visits_needed

DOUBLING_SLACK = 0.1
LEAST_AGREEMENT = 0.8
QUIETER = "build again with --force when the machine is idle, or choose another core with cpu(core = N)"
NEVER_FREE = Verdict.fail(
    "the probe never ran steadily at its best rate, so a neighbour may have shared the core throughout",
    QUIETER,
)


def check_stability(
    experiment: Experiment, visits: Sequence[Visit], samples: Sorted, result: Estimate
) -> Verdict:
    if not all(run.correct for visit in visits for run in visit.points):
        return Verdict.fail("the benchmark computed a wrong result", "suspect the compiler, or an emulator")
    if experiment.searches and sum(visit.points[0].found > 0 for visit in visits) < FEWEST_VISITS:
        return Verdict.fail(
            "the search among pages seldom came to an end", f"{QUIETER}; or `assume` the value"
        )
    usable = samples.fewest_visits(experiment.run.points)
    if usable < (needed := visits_needed(experiment)):
        return Verdict.fail(
            f"only {usable} of the {needed} visits needed are usable: a neighbour or a changing clock "
            f"disturbed {samples.disturbed} of {samples.taken} samples, and {samples.outliers} were outliers",
            QUIETER,
        )
    if experiment.between and (moved := _check_unmoved(experiment, samples)):
        return moved
    return check_estimate(experiment, samples, result, QUIETER)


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


def check_estimate(experiment: Concluding, samples: Sorted, result: Estimate, remedy: str) -> Verdict:
    """Twice the work takes twice as long, where it was asked for, and the visits agree on a value."""
    # A sweep's points on a step are noisy by nature, so a sweep is judged by its typical point.
    ratios = list(samples.doubling.values())
    ratios = [median(ratios)] if experiment.curve and ratios else ratios
    doubling = max(ratios, key=lambda ratio: abs(ratio - 2), default=None)
    doubled = "" if doubling is None else f"twice the work took {doubling:.2f} times as long"
    if doubling is not None and abs(doubling / 2 - 1) > DOUBLING_SLACK:
        return Verdict.fail(doubled, f"other work is being timed; {remedy}")
    if result.finding is None:
        assert result.problem
        return Verdict.fail(result.problem.cause, result.problem.remedy or remedy)
    if result.agreement < LEAST_AGREEMENT:
        return Verdict.fail(f"only {result.agreement:.0%} of resamplings show any value", remedy)
    low, high = result.interval
    spread = (high - low) / 2 / max(abs(result.finding.value), 1e-12)
    if spread > experiment.spread_limit:
        return Verdict.fail(f"spread {spread:.1%} is over {experiment.spread_limit:.0%}", remedy)
    return Verdict.ok(
        f"spread {spread:.1%} over {samples.fewest_visits(experiment.points)} visits; of {samples.taken} "
        f"samples, {samples.disturbed} disturbed and {samples.outliers} outliers were set aside; "
        f"{doubled or 'its work is fixed, so it was not doubled'}"
    )


def check_peak_held(value: float, earlier: Sequence[Attempt], slack: float) -> Verdict:
    """A variant that is steady because it is slow must not stand in for a faster one that was not."""
    reached = [each.interval[0] for each in earlier if each.interval and not each.stages["range"].failed]
    if value < (1 - slack) * max(reached, default=0):
        return Verdict.fail(
            f"{value:.4g} is short of the {max(reached):.4g} that an earlier try reached", QUIETER
        )
    return Verdict.skip("no earlier try was faster")
