"""The points at which a measure is packed, when its arguments depend on results.

The grid is over the results and not over the arguments, so `3 * l1d_size` is met exactly for any round size.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from calib.core.checked_spec import Measure, Target
from calib.core.errors import BadInput
from calib.core.formula import FormulaError, Reference
from calib.core.protocols.language import REPORTED, language
from calib.core.protocols.packing import GridPoint, Window, packing
from calib.core.sweep import grid
from calib.core.units import convert
from calib.pipeline.pack.question import Question, Questions

PER_OCTAVE = 4
MOST_COMBINATIONS = 200_000
MOST_POINTS = 4096
EVERY_COUNT_UP_TO = 32


@dataclass(frozen=True)
class _Value:
    amount: tuple[float, str]
    windows: Mapping[str, Window]


def grid_points(question: Question, target: Target, questions: Questions) -> list[GridPoint]:
    if question.void:
        return []
    inputs = sorted({read for formula in question.swept.values() for read in formula.reads}, key=str)
    axes = [_axis(read, target, questions) for read in inputs]
    if math.prod(map(len, axes)) > MOST_COMBINATIONS:
        raise _too_many(question.measure, inputs)
    points: dict[tuple[float, ...], Mapping[str, Window]] = {}
    for values in product(*axes):
        amounts = {read: value.amount for read, value in zip(inputs, values, strict=True)}
        swept = _swept_values(question, amounts)
        if swept is not None:
            windows = {fact: window for value in values for fact, window in value.windows.items()}
            earlier = points.get(swept, windows)
            points[swept] = {fact: _joined(window, earlier[fact]) for fact, window in windows.items()}
    if len(points) > MOST_POINTS:
        raise _too_many(question.measure, inputs)
    return [GridPoint(at_point(question, swept), windows) for swept, windows in points.items()]


def _joined(a: Window, b: Window) -> Window:
    return Window(min(a.low, b.low), max(a.high, b.high), a.unreported or b.unreported)


def at_point(question: Question, swept: Sequence[float]) -> dict[str, float | str]:
    """All of the arguments, given the swept ones in the order of their names."""
    return {**question.fixed, **dict(zip(sorted(question.swept), swept, strict=True))}


def _swept_values(
    question: Question, amounts: Mapping[Reference, tuple[float, str]]
) -> tuple[float, ...] | None:
    values = []
    for name in sorted(question.swept):
        try:
            value = question.swept[name].evaluate(amounts.__getitem__)
        except FormulaError:
            return None
        if not question.allows(name, value):
            return None
        values.append(float(round(value)) if question.signature[name].whole else value)
    return tuple(values)


def _too_many(measure: Measure, inputs: Sequence[Reference]) -> BadInput:
    names = ", ".join(read.name for read in inputs)
    return BadInput(
        f"{measure.position}: {measure.name} depends on {names}, which give too many points to pack",
        "narrow them with `range`, or `assume` some",
    )


def _axis(read: Reference, target: Target, questions: Questions) -> list[_Value]:
    """Every value that is packed for one result."""
    owner = questions.targets[read.target or target.name]
    measure = owner.definitions[read.name]
    assert isinstance(measure, Measure)
    backend, timed = packing(owner.kind), measure.method != REPORTED
    fact, tolerance = backend.foretold_by(measure) if timed else (str(measure.arguments["fact"]), 0)
    values = _round_values(measure, fact, owner, questions)
    # A driver that picks its points goes only by its own machine.
    if not fact or owner is not target or backend.USUAL is None:
        return [_Value((value, measure.unit), {}) for value in values]
    sizes = [convert(value, measure.unit, language(owner.kind).facts()[fact]) for value in values]
    edges = [0, *(math.sqrt(a * b) for a, b in pairwise(sizes)), math.inf]
    return [
        _Value(
            (value, measure.unit),
            {
                fact: Window(
                    low / (1 + tolerance),
                    high / (1 - tolerance),
                    timed and size in backend.USUAL.get(fact, sizes),
                )
            },
        )
        for value, size, low, high in zip(values, sizes, edges, edges[1:], strict=False)
    ]


def _round_values(measure: Measure, fact: str, owner: Target, questions: Questions) -> list[float]:
    low, high = 0.0, math.inf
    if fact in packing(owner.kind).LIMITS:
        low, high = (
            convert(end, language(owner.kind).facts()[fact], measure.unit)
            for end in packing(owner.kind).LIMITS[fact]
        )
    if measure.range:
        ends = [questions.constant(owner.name, bound) for bound in measure.range]
        low, high = (old if end is None else end for old, end in zip((low, high), ends, strict=True))
    values = [value for value in _ladder(measure.unit) if low <= value <= high]
    return sorted({*values, *(end for end in (low, high) if 0 < end < math.inf)})


def _ladder(unit: str) -> Iterator[float]:
    yield from (
        size / 256 for size in grid(PER_OCTAVE, 1 << 47, PER_OCTAVE) if unit != "B" or size % 256 == 0
    )
    if not unit:
        yield from map(float, range(1, EVERY_COUNT_UP_TO))
