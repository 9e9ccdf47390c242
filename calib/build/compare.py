"""Sets a target's parameters against each other, once they all have their values."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from calib.build.evaluate import Evaluation, Scope
from calib.core.calibration import CheckResult, Parameter
from calib.core.verdict import Verdict, combine
from calib.spec import Derive, Measure, Reference
from calib.validate.consistency import NOTHING_TO_COMPARE, applies, check_known, run_check
from calib.validate.range import check_issue_rate, check_range

Opinion = tuple[str, str, Verdict]  # of a parameter, in a stage


def compared(first: Evaluation) -> tuple[Evaluation, tuple[CheckResult, ...]]:
    """What fails is rejected, and what was built on it loses its value too."""
    checks, opinions, behind = [], [], _measurements_behind(first)
    for name, definition in first.scope.target.definitions.items():
        if isinstance(definition, Measure):
            opinions += [(name, stage, verdict) for stage, verdict in _own_limits(definition, first)]
    for check in first.scope.target.checks:
        outcome, suspects = run_check(check, first.lookup), sorted(_through(check.reads, behind, first))
        # A library expects a neighbour to spoil its optional values, so those take the blame.
        spoiled = [name for name in suspects if check.from_library and first.parameters[name].optional]
        checks.append(CheckResult(check.text, outcome, optional=bool(spoiled)))
        if outcome.verdict != "skipped":
            opinions += [(name, "consistency", outcome) for name in (outcome.failed and spoiled) or suspects]

    judged = _judged(first, opinions)
    rejected = {name: held for name, held in judged.items() if held.status == "rejected"}
    final = Evaluation(first.scope, rejected) if rejected else first
    final.parameters |= {
        name: held for name, held in judged.items() if final.parameters[name].value is not None
    }
    return final, tuple(checks)


def _own_limits(measure: Measure, evaluation: Evaluation) -> Iterator[tuple[str, Verdict]]:
    """The limits that a measurement's own tries could not apply: those that read other parameters."""
    value, result = evaluation.parameters[measure.name].value, evaluation.results.get(measure.name)
    if value is None:
        return
    if measure.range and (not result or any(bound.reads for bound in measure.range)):
        yield "range", check_range(measure, value, evaluation.lookup)
    for known in measure.known:
        if applies(known, _device_names(evaluation.scope)) and (
            not result or known.value.reads | known.tolerance.reads
        ):
            yield "consistency", check_known(measure, known, value, evaluation.lookup)
    width = evaluation.parameters.get("issue_width") if measure.name != "issue_width" else None
    if result and result.instructions_per_cycle and width and width.value and width.unit == "op/cycle":
        yield "range", check_issue_rate(result.instructions_per_cycle, width.value, "issue_width")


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
        merged = combine(verdicts if earlier == NOTHING_TO_COMPARE else [earlier, *verdicts])
        held = replace(held, stages={**held.stages, stage: merged})
        if merged.failed and held.value is not None:
            held = replace(held, status="rejected", value=None, interval=None, observed=held.value)
            held = replace(held, reason=merged.reason, remedy=merged.remedy)
        judged[name] = held
    return judged
