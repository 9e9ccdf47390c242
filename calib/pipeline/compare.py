"""Sets a target's parameters against each other, once they all have their values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from calib.core.calibration import CheckResult, Parameter
from calib.core.checked_spec import Derive, Measure
from calib.core.formula import Reference
from calib.core.verdict import Verdict, combine
from calib.pipeline.evaluate import Evaluation, Scope
from calib.validate.consistency import NOTHING_TO_COMPARE, applies, check_known, run_check
from calib.validate.counters import check_counters
from calib.validate.range import check_issue_rate, check_range

Opinion = tuple[str, str, Verdict]  # of a parameter, in a stage
Judge = Callable[[Measure, float, Evaluation], Iterator[tuple[str, Verdict]]]


def compared(evaluation: Evaluation) -> tuple[Evaluation, tuple[CheckResult, ...]]:
    """Stage by stage, so that nothing is judged against a value that an earlier stage rejects."""
    judged: dict[str, Parameter] = {}
    evaluation = _after(evaluation, _of_each_measure(evaluation, _limits), judged)
    evaluation = _after(evaluation, _of_each_measure(evaluation, _known_values), judged)
    checks, opinions, behind = [], [], _measurements_behind(evaluation)
    for check in evaluation.scope.target.checks:
        outcome, suspects = (
            run_check(check, evaluation.lookup),
            sorted(_through(check.reads, behind, evaluation)),
        )
        # A library expects a neighbour to spoil its optional values, so those take the blame.
        spoiled = [name for name in suspects if check.from_library and evaluation.parameters[name].optional]
        checks.append(CheckResult(check.text, outcome, optional=bool(spoiled)))
        if outcome.verdict != "skipped":
            opinions += [(name, "consistency", outcome) for name in (outcome.failed and spoiled) or suspects]
    return _after(evaluation, opinions, judged), tuple(checks)


def _after(evaluation: Evaluation, opinions: list[Opinion], judged: dict[str, Parameter]) -> Evaluation:
    """What fails is rejected, and what was built on it loses its value too. `judged` gathers the verdicts."""
    judged |= _judged(evaluation, opinions)
    if any(verdict.failed for _, _, verdict in opinions):
        rejected = {name: held for name, held in judged.items() if held.status == "rejected"}
        evaluation = Evaluation(evaluation.scope, rejected)
    standing = (name for name in judged if evaluation.parameters[name].value is not None)
    evaluation.parameters |= {name: judged[name] for name in standing}
    return evaluation


def _of_each_measure(evaluation: Evaluation, judge: Judge) -> list[Opinion]:
    return [
        (name, stage, verdict)
        for name, measure in evaluation.scope.target.definitions.items()
        if isinstance(measure, Measure) and (value := evaluation.parameters[name].value) is not None
        for stage, verdict in judge(measure, value, evaluation)
    ]


def _limits(measure: Measure, value: float, evaluation: Evaluation) -> Iterator[tuple[str, Verdict]]:
    """Those that a measurement's own tries could not apply, because they read other parameters."""
    result = evaluation.results.get(measure.name)
    if (
        result
        and result.conditions.counted_cycles
        and any(expected.bound.reads for expected in measure.counters)
    ):
        yield (
            "counters",
            check_counters(measure.counters, result.conditions.counted_metrics, evaluation.lookup),
        )
    if measure.range and (not result or any(bound.reads for bound in measure.range)):
        yield "range", check_range(measure, value, evaluation.lookup)
    width = evaluation.parameters.get("issue_width") if measure.name != "issue_width" else None
    if (
        result
        and result.conditions.instructions_per_cycle
        and width
        and width.value
        and width.unit == "op/cycle"
    ):
        yield "range", check_issue_rate(result.conditions.instructions_per_cycle, width.value, "issue_width")


def _known_values(measure: Measure, value: float, evaluation: Evaluation) -> Iterator[tuple[str, Verdict]]:
    tried = measure.name in evaluation.results
    for known in measure.known:
        if applies(known, _device_names(evaluation.scope)) and (
            not tried or known.value.reads | known.tolerance.reads
        ):
            yield "consistency", check_known(measure, known, value, evaluation.lookup)


def _device_names(scope: Scope) -> tuple[str, ...]:
    return (scope.machine.device, scope.machine.microarchitecture) if scope.machine else ("",)


def _measurements_behind(evaluation: Evaluation) -> dict[str, frozenset[str]]:
    """For each parameter, itself if it is a measurement, or the measurements that it is derived from."""
    timed = (name for name, held in evaluation.parameters.items() if held.status in ("measured", "simulated"))
    behind = {name: frozenset([name]) for name in timed}
    for name, definition in evaluation.scope.target.definitions.items():
        if isinstance(definition, Derive):
            behind[name] = _through(definition.reads, behind, evaluation)
    return behind


def _through(
    reads: Iterable[Reference], behind: Mapping[str, frozenset[str]], evaluation: Evaluation
) -> frozenset[str]:
    return frozenset[str]().union(*(behind.get(read.name, ()) for read in reads if evaluation.is_own(read)))


def _judged(evaluation: Evaluation, opinions: list[Opinion]) -> dict[str, Parameter]:
    by_stage: dict[tuple[str, str], list[Verdict]] = {}
    for name, stage, verdict in opinions:
        by_stage.setdefault((name, stage), []).append(verdict)
    judged: dict[str, Parameter] = {}
    for (name, stage), verdicts in by_stage.items():
        held = judged.get(name, evaluation.parameters[name])
        earlier = held.stages.get(stage, NOTHING_TO_COMPARE)
        merged = combine(verdicts if earlier.verdict == "skipped" else [earlier, *verdicts])
        held = replace(held, stages={**held.stages, stage: merged})
        if merged.failed and held.value is not None:
            held = replace(held, status="rejected", value=None, interval=None, observed=held.value)
            held = replace(held, reason=merged.reason, remedy=merged.remedy)
        judged[name] = held
    return judged
