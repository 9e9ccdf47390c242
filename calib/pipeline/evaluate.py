"""Works out a target's parameters from the results so far, and says what must be measured next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from calib.core.calibration import Parameter
from calib.core.checked_spec import Assume, Derive, Measure, Target
from calib.core.formula import Formula, FormulaError, Reference
from calib.core.machine import Machine
from calib.core.protocols.language import REPORTED, language, method_signatures
from calib.core.signature import Argument
from calib.core.trial import Arguments, NotRun, tidy
from calib.core.units import convert
from calib.pipeline.cache import Result
from calib.pipeline.filling import Filler
from calib.pipeline.measuring import Measurer, Task
from calib.validate.bounds import Unavailable, amount

MOST_CORNERS = 6  # inputs with intervals; a derived interval tries every combination of their ends

Parameters = Mapping[str, Parameter]


@dataclass(frozen=True)
class Recorded:
    """What a packed run adds to a scope: its own account of when and where, and its `nearest` points.

    Each of those comes with a note if it is not the one that was asked for.
    """

    nearest: Callable[[Measure, Arguments], tuple[Arguments, str]]
    provenance: Mapping[str, Any]


@dataclass(frozen=True)
class Scope:
    """What one target's evaluation may read and use. Only `selected` measures are run.

    Those in `again` do not take their results from the cache.
    """

    target: Target
    others: Mapping[str, Parameters]
    selected: frozenset[str]
    force: bool = False
    machine: Machine | None = None
    measurer: Measurer | None = None
    recorded: Recorded | None = None
    again: frozenset[str] = frozenset()
    filler: Filler | None = None
    runs: bool = True


class _NotYet(Exception):
    """An input is still to be measured."""


@dataclass
class Evaluation:
    """`replaced` are the parameters that a comparison with others has rejected."""

    scope: Scope
    replaced: Parameters = field(default_factory=dict)
    parameters: dict[str, Parameter] = field(default_factory=dict)
    results: dict[str, Result] = field(default_factory=dict)
    tasks: list[Task] = field(default_factory=list)
    pending: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        target = self.scope.target
        loaded = target.loaded.parameters if target.loaded else {}
        self.parameters = {name: self.replaced.get(name, held) for name, held in loaded.items()}
        measures = (each for each in target.definitions.values() if isinstance(each, Measure))
        self._built_on = {read.name for measure in measures for read in measure.reads}
        for name, definition in target.definitions.items():
            try:
                if any(self.is_own(read) and read.name in self.pending for read in definition.reads):
                    raise _NotYet
                if isinstance(definition, Measure):
                    parameter = self._measured(definition)
                else:
                    parameter = self._computed(definition)
                self.parameters[name] = self.replaced.get(name, parameter)
            except _NotYet:
                self.pending.add(name)

    def find(self, reference: Reference) -> Parameter | None:
        holder = (
            self.parameters if self.is_own(reference) else self.scope.others.get(reference.target or "", {})
        )
        return holder.get(reference.name)

    def lookup(self, reference: Reference) -> tuple[float, str]:
        parameter = self.find(reference)
        if parameter is None or parameter.value is None:
            state = parameter.status.replace("_", " ") if parameter else "not known yet"
            raise Unavailable(f"{reference} is {state}")
        return parameter.value, parameter.unit

    def is_own(self, reference: Reference) -> bool:
        return reference.target in (None, self.scope.target.name)

    def _computed(self, definition: Derive | Assume) -> Parameter:
        formula, assumed = definition.formula, isinstance(definition, Assume)
        origin = definition.source if isinstance(definition, Assume) else formula.text
        blank = Parameter("assumed" if assumed else "derived", None, definition.unit, origin=origin)
        try:
            value = formula.evaluate(self.lookup)
            return replace(
                blank,
                value=int(value) if value % 1 == 0 and abs(value) < 2**53 else value,
                interval=self._interval(formula, value),
            )
        except Unavailable as missing:
            return replace(blank, status="not_run", reason=f"it needs a value, and {missing}")
        except FormulaError as error:
            return replace(blank, status="rejected", reason=error.cause, remedy="correct the formula")

    def _interval(self, formula: Formula, value: float) -> tuple[float, float] | None:
        inputs = {read: self.find(read) for read in formula.reads}
        ends = {read: held.interval for read, held in inputs.items() if held and held.interval}
        if not 0 < len(ends) <= MOST_CORNERS:
            return None
        values = [value]
        for corner in product(*ends.values()):
            moved = {read: self.lookup(read) for read in inputs}
            moved |= {read: (end, moved[read][1]) for read, end in zip(ends, corner, strict=True)}
            try:
                values.append(formula.evaluate(moved.__getitem__))
            except FormulaError:
                return None
        return min(value, tidy(min(values))), max(value, tidy(max(values)))

    def _measured(self, measure: Measure) -> Parameter:
        parameter = self._reported(measure) if measure.method == REPORTED else self._timed(measure)
        origin = f"{measure.method_text} {parameter.origin}".rstrip()
        return replace(parameter, origin=origin, optional=measure.optional, amendments=measure.amendments)

    def _reported(self, measure: Measure) -> Parameter:
        assert self.scope.machine
        fact = str(measure.arguments["fact"])
        if not self.scope.runs:
            return Parameter("not_run", None, measure.unit, reason="--no-run reads nothing from the machine")
        if fact not in self.scope.machine.facts:
            return Parameter("unsupported", None, measure.unit, reason=f"the system does not report {fact}")
        return Parameter(
            "reported",
            tidy(
                convert(
                    self.scope.machine.facts[fact],
                    language(self.scope.target.kind).facts()[fact],
                    measure.unit,
                )
            ),
            measure.unit,
        )

    def _timed(self, measure: Measure) -> Parameter:
        measurer, selected = self.scope.measurer, measure.name in self.scope.selected
        again = measure.name in self.scope.again
        left_out = Parameter("not_run", None, measure.unit, reason="it was not selected")
        if measurer is None:
            return left_out
        try:
            arguments = self._arguments(measure, stand_in=not measurer.runs)
            recorded = self.scope.recorded if selected else None
            moved, note = recorded.nearest(measure, arguments) if recorded else (arguments, "")
            task = measurer.task(measure, moved, again or measure.name in self._built_on)
        except NotRun as error:
            return replace(left_out, reason=error.cause, remedy=error.remedy)
        except Unavailable as missing:
            return replace(left_out, reason=f"it needs a value, and {missing}") if selected else left_out
        except FormulaError as error:
            return Parameter(
                "rejected", None, measure.unit, reason=error.cause, remedy="correct the argument"
            )
        answering = self.scope.filler or measurer
        if selected:
            result = answering.result(task, reuse=measurer.runs and not (self.scope.force or again))
        else:
            result = answering.cached(task) if measurer.runs else None
        if result:
            self.results[measure.name] = result
            return _with_point(result.parameter, note) if note else result.parameter
        if not selected:
            return left_out
        self.tasks.append(task)
        raise _NotYet

    def _arguments(self, measure: Measure, stand_in: bool) -> dict[str, float | str]:
        """Sizes are run-time arguments, so for code that is only proved, any size can `stand_in`."""
        signature = {
            each.name: each for each in method_signatures(self.scope.target.kind)[measure.method].arguments
        }
        values: dict[str, float | str] = {}
        for name, given in measure.arguments.items():
            try:
                values[name] = given if isinstance(given, str) else _within(signature[name], given, self)
            except Unavailable:
                if not stand_in:
                    raise
                values[name] = signature[name].stand_in or signature[name].minimum or 1
        return values


def measure_all(scope: Scope) -> Evaluation:
    if scope.measurer and scope.force:
        scope.measurer.cache.forget_unfinished()
    while True:
        evaluation = Evaluation(scope)
        stands = not scope.measurer or scope.measurer.all_stand()
        if scope.measurer and evaluation.tasks:
            waiting = len(evaluation.pending) - len(evaluation.tasks)
            (scope.filler or scope.measurer).try_each(evaluation.tasks, waiting)
        elif stands:
            return evaluation


def _with_point(parameter: Parameter, note: str) -> Parameter:
    attempts = tuple(replace(each, notes=(*each.notes, f"measured {note}")) for each in parameter.attempts)
    return replace(parameter, origin=f"{parameter.origin} {note}".strip(), attempts=attempts)


def _within(argument: Argument, formula: Formula, evaluation: Evaluation) -> float:
    value = formula.evaluate(evaluation.lookup)
    low, high = argument.minimum or 0, argument.maximum or value
    if not low <= value <= high:
        limits = f"{amount(low, '')} .. {amount(high, argument.unit)}"
        raise FormulaError(
            f"{argument.name} = {formula.text} is {amount(value, argument.unit)}, outside {limits}"
        )
    return value
