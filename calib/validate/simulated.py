"""Puts a CPU benchmark's run in a simulator through the stages that need no other parameter."""

from statistics import median

from calib.core.calibration import Attempt
from calib.core.method import Experiment, Timing
from calib.core.samples import PointRun, Sample, Visit
from calib.core.trial import Trial
from calib.core.verdict import Verdict
from calib.validate.attempt import attempt_of, not_yet
from calib.validate.counters import check_counters, counted_metrics
from calib.validate.estimate import Estimate, Sorted, estimate
from calib.validate.range import check_floor
from calib.validate.stability import check_estimate

# Whether the loop's exit is predicted moves a short run by a few cycles in a thousand.
RESOLUTION = 0.005
REMEDY = "a simulation repeats exactly, so look at its samples, and at the simulated system"


def judge_simulation(trial: Trial[Experiment], code: Verdict, visit: Visit) -> tuple[Attempt, float]:
    """The attempt, and the instructions a cycle that its value implies."""
    experiment = trial.experiment
    samples = _sorted(experiment, visit)
    result = estimate(experiment, samples, RESOLUTION)
    stages = {
        "code": code,
        "counters": check_counters(trial.measure.counters, counted_metrics([visit]), not_yet),
        "stability": _check_stability(experiment, visit, samples, result),
    }
    if result.finding:
        stages["range"] = check_floor(result.finding, experiment.at_least, trial.method_unit)
    rate = result.finding.instructions_per_cycle if result.finding else 0
    return attempt_of(trial, stages, samples, result), rate


def _sorted(experiment: Experiment, visit: Visit) -> Sorted:
    """There is one visit and nothing to set aside, so each sample stands for a visit."""
    rows = zip(*(run.samples for run in visit.points), strict=False)
    kept = tuple(
        {run.point: [_timing(experiment, s, run, visit)] for run, s in zip(visit.points, row, strict=True)}
        for row in rows
    )
    doubling = {
        run.point: median(sample.twice_cycles / max(1, sample.once_cycles) for sample in run.samples)
        for run in visit.points
        if run.samples and not experiment.curve  # a sweep's runs are too short to double
    }
    return Sorted(kept, doubling, len(kept) * len(visit.points), 0, 0)


def _timing(experiment: Experiment, sample: Sample, run: PointRun, visit: Visit) -> Timing:
    once, twice = sample.once_cycles, sample.twice_cycles
    cycles = ((once + twice) / 3 if experiment.run.short.random else twice - once) / run.trips
    cycle_ns = sample.chain_before / visit.chain_adds
    return Timing(cycles, cycles * cycle_ns, 1000 / cycle_ns, run.found)


def _check_stability(experiment: Experiment, visit: Visit, samples: Sorted, result: Estimate) -> Verdict:
    if not all(run.correct for run in visit.points):
        return Verdict.fail("the benchmark computed a wrong result", "the simulator may lack the instruction")
    if experiment.searches and not visit.points[0].found:
        return Verdict.fail("the search among pages did not come to an end", "`assume` the value")
    verdict = check_estimate(experiment, samples, result, Verdict.fail("", REMEDY))
    if verdict.failed:
        return verdict
    doubled = "twice the work took twice as long" if samples.doubling else "they show the step that is sought"
    return Verdict.ok(f"{samples.taken} simulated samples, and {doubled}")
