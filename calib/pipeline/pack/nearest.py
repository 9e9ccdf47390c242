"""Moves a task's arguments to the nearest point that a packed run measured."""

import math
from collections.abc import Callable, Mapping, Sequence

from calib.core.checked_spec import Measure
from calib.core.machine import Machine
from calib.core.signature import Argument
from calib.core.trial import Arguments, NotRun
from calib.pipeline.pack.question import Question
from calib.validate.bounds import amount

FARTHEST = 0.125  # a little over half of the grid's widest step
CAPACITIES = ("l1d_size", "l1_size", "l2_size", "l3_size", "largest_cache", "all_caches")


class NearestPoint:
    """`has_run` says whether the raw results can answer a measure at those very arguments.

    `lacking` says why a measure has no points.
    """

    def __init__(
        self,
        questions: Mapping[str, Question],
        points: Mapping[str, Sequence[Arguments]],
        machine: Machine,
        has_run: Callable[[Measure, Arguments], bool],
        lacking: Mapping[str, NotRun] | None = None,
    ) -> None:
        self._lacking = lacking or {}
        self._questions, self._points, self._has_run = questions, points, has_run
        self._capacities = [machine.facts[name] for name in CAPACITIES if machine.facts.get(name)]

    def __call__(self, measure: Measure, wanted: Arguments) -> tuple[Arguments, str]:
        if measure.name in self._lacking:
            raise self._lacking[measure.name]
        question, points = self._questions[measure.name], self._points[measure.name]
        if not question.swept:
            return points[0] if points else wanted, ""
        if self._has_run(measure, wanted):
            return wanted, ""
        for point in sorted(points, key=lambda point: _distance(question, wanted, point)):
            if _distance(question, wanted, point) > math.log(1 + FARTHEST):
                break
            same = all(
                self._means_the_same(question.signature[name], float(wanted[name]), float(point[name]))
                for name in question.swept
            )
            if same and self._has_run(measure, point):
                moved = [
                    name
                    for name in question.swept
                    if not math.isclose(float(wanted[name]), float(point[name]))
                ]
                note = f"the nearest packed point to {_shown(question, wanted, moved)}"
                return point, f"at {_shown(question, point, moved)}, {note}" if moved else ""
        inputs = sorted({read.name for formula in question.swept.values() for read in formula.reads})
        raise NotRun(
            f"it needs {_shown(question, wanted, list(question.swept))}, "
            "and the packed run has no point near enough to mean the same",
            f"`assume` {' and '.join(inputs)}, and pack again",
        )

    def _means_the_same(self, argument: Argument, wanted: float, packed: float) -> bool:
        """A count or a stride has no neighbours, and a size must fit in the same caches."""
        if argument.name == "stride" or (argument.whole and not argument.unit):
            return round(wanted) == round(packed)
        return argument.unit != "B" or all((wanted <= size) == (packed <= size) for size in self._capacities)


def _distance(question: Question, a: Arguments, b: Arguments) -> float:
    pairs = ((float(a[name]), float(b[name])) for name in question.swept)
    return max(0 if x == y else abs(math.log(x / y)) if x * y > 0 else math.inf for x, y in pairs)


def _shown(question: Question, arguments: Arguments, names: Sequence[str]) -> str:
    return ", ".join(f"{n} = {amount(float(arguments[n]), question.signature[n].unit)}" for n in names)
