"""The points at which a measure is packed, when its arguments depend on results.

The grid is over the results and not over the arguments, so `3 * l1d_size` is met exactly for any round size.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, product

from calib.backends.cpu.host import describe_absent
from calib.backends.cpu.methods import timed_methods
from calib.core.checked_spec import Measure, Target
from calib.core.errors import BadInput, CalibError
from calib.core.formula import FormulaError, Reference
from calib.core.machine import FACT_UNITS
from calib.core.method import Request
from calib.core.protocols.language import REPORTED
from calib.core.sweep import KIB, MIB, grid
from calib.core.units import convert
from calib.pipeline.pack.question import Arguments, Question, Questions, arguments_of

PER_OCTAVE = 4
MOST_COMBINATIONS = 200_000
MOST_POINTS = 4096
EVERY_COUNT_UP_TO = 32

# What is swept on a CPU that does not report the figure.
USUAL = {
    "l1d_size": [size * KIB for size in (32, 48, 64, 128)],
    "l1i_size": [size * KIB for size in (32, 64, 128, 192)],
    "l1d_ways": [2, 4, 8, 12, 16],
    "l2_size": [size * KIB for size in (256, 512, 1024, 1280, 2048, 2560, 3072)],
    "l3_size": grid(4 * MIB, 128 * MIB, 1),
}
# The limits of a figure, for a measure that has no `range`.
LIMITS = {
    "cpu": {
        **dict.fromkeys(("l1d_size", "l1i_size"), (8 * KIB, 512 * KIB)),
        **dict.fromkeys(("l3_size", "largest_cache", "all_caches"), (256 * KIB, 8192 * MIB)),
        **dict.fromkeys(("l1d_ways", "l1i_ways", "l2_ways", "l3_ways", "threads_per_core"), (1, 32)),
        **dict.fromkeys(("core_count", "l3_shared_by", "numa_nodes"), (1, 1024)),
        "l2_size": (64 * KIB, 64 * MIB),
        "cache_line_size": (16, 256),
        "page_size": (4 * KIB, 64 * KIB),
    },
    "cuda": {
        **dict.fromkeys(("shared_size", "shared_per_block"), (32 * KIB, MIB)),
        "l2_size": (MIB, 256 * MIB),
        "sm_count": (8, 512),
    },
}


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
    fact, tolerance = _foretold_by(measure, owner.kind)
    values = _round_values(measure, fact, owner, questions)
    # Only a CPU's driver picks its points, and only by its own machine.
    if not fact or owner is not target or target.kind != "cpu":
        return [_Value((value, measure.unit), {}) for value in values]
    sizes = [convert(value, measure.unit, FACT_UNITS[fact]) for value in values]
    edges = [0, *(math.sqrt(a * b) for a, b in pairwise(sizes)), math.inf]
    timed = measure.method != REPORTED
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


def _round_values(measure: Measure, fact: str, owner: Target, questions: Questions) -> list[float]:
    low, high = 0.0, math.inf
    if fact in LIMITS[owner.kind]:
        low, high = (convert(end, FACT_UNITS[fact], measure.unit) for end in LIMITS[owner.kind][fact])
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


def _foretold_by(measure: Measure, kind: str) -> tuple[str, float]:
    """The reported figure that a result must be near, or be rejected, and how near. Empty for none."""
    if measure.method == REPORTED:
        return str(measure.arguments["fact"]), 0
    if kind != "cpu":
        return "", 0
    signature = arguments_of("cpu", measure.method)
    arguments = {
        name: given if isinstance(given, str) else signature[name].minimum or 1
        for name, given in measure.arguments.items()
    }
    machine = replace(describe_absent("x86_64"), other_nodes=(1,))
    with suppress(CalibError):
        return timed_methods()[measure.method].plan(Request(arguments, machine)).reported or ("", 0)
    return "", 0
