"""The points at which a measure is packed, when its arguments depend on results.

The grid is over the results and not over the arguments, so `3 * l1d_size` is met exactly for any round size.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, product

from calib.build.pack.question import Arguments, Question, Questions, arguments_of
from calib.core.errors import BadInput, CalibError
from calib.core.machine import FACTS
from calib.core.units import convert
from calib.methods import REPORTED, timed_methods
from calib.methods.method import Request
from calib.methods.sweep import KIB, MIB, grid
from calib.runners.host import describe_absent
from calib.spec import FormulaError, Measure, Reference, Target

PER_OCTAVE = 4
MOST_COMBINATIONS = 200_000
MOST_POINTS = 4096
EVERY_COUNT_UP_TO = 32

# What is swept on a CPU that does not report the figure.
USUAL = {
    "l1d_size": [size * KIB for size in (32, 48, 64, 128)],
    "l1i_size": [size * KIB for size in (32, 64, 128, 192)],
    "l1d_ways": [2, 4, 8, 12, 16],
    "l2_size": [size * KIB for size in (256, 512, 1024, 1280, 2048, 3072)],
    "l3_size": grid(4 * MIB, 128 * MIB, 1),
}
# The limits of a card's figure, for a measure that has no `range`.
ON_A_CARD = {"l2_size": (MIB, 256 * MIB), "l1_size": (64 * KIB, MIB), "shared_size": (32 * KIB, MIB)}


@dataclass(frozen=True)
class Window:
    """A point is worth running only where the system reports a figure in here, or none if `unreported`."""

    low: float
    high: float
    unreported: bool

    def joined(self, other: "Window") -> "Window":
        return Window(
            min(self.low, other.low), max(self.high, other.high), self.unreported or other.unreported
        )


@dataclass(frozen=True)
class GridPoint:
    """`windows` are by fact. A point with none is run on every machine."""

    arguments: Arguments
    windows: Mapping[str, Window]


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
            points[swept] = {fact: window.joined(earlier[fact]) for fact, window in windows.items()}
    if len(points) > MOST_POINTS:
        raise _too_many(question.measure, inputs)
    return [GridPoint(at_point(question, swept), windows) for swept, windows in points.items()]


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
    values = _round_values(measure, owner, questions)
    foretold = _foretold_by(measure) if owner is target and target.kind == "cpu" else None
    if foretold is None:
        return [_Value((value, measure.unit), {}) for value in values]
    fact, tolerance = foretold
    sizes = [convert(value, measure.unit, FACTS[fact]) for value in values]
    edges = [0, *(math.sqrt(a * b) for a, b in pairwise(sizes)), math.inf]
    timed = measure.method != REPORTED.name
    return [
        _Value(
            (value, measure.unit),
            {
                fact: Window(
                    low / (1 + tolerance), high / (1 - tolerance), timed and size in USUAL.get(fact, sizes)
                )
            },
        )
        for value, size, low, high in zip(values, sizes, edges, edges[1:], strict=False)
    ]


def _round_values(measure: Measure, owner: Target, questions: Questions) -> list[float]:
    low, high = 0.0, math.inf
    if owner.kind == "cuda" and measure.unit == "B":
        low, high = ON_A_CARD.get(str(measure.arguments.get("fact", measure.name)), (low, high))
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


def _foretold_by(measure: Measure) -> tuple[str, float] | None:
    """The reported figure that a CPU's result must be near, or be rejected; and how near."""
    if measure.method == REPORTED.name:
        return str(measure.arguments["fact"]), 0
    signature = arguments_of("cpu", measure.method)
    arguments = {
        name: given if isinstance(given, str) else signature[name].minimum or 1
        for name, given in measure.arguments.items()
    }
    machine = replace(describe_absent("x86_64"), other_nodes=(1,))
    with suppress(CalibError):
        return timed_methods()[measure.method].plan(Request(arguments, machine)).reported
    return None
