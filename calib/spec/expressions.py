"""Checks an expression's names and units, and compiles it to a formula.

A function here gives None for an expression whose fault has been reported, and is silent when given None.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from calib.core import units
from calib.core.checked_spec import Target
from calib.core.formula import Apply, Formula, FormulaError, Read, Reference, Term
from calib.core.position import Position
from calib.core.units import UnitError, convertible, describe
from calib.spec.diagnostics import Diagnostics
from calib.spec.syntax import Compound, Name, Quantity, Text, Value, start_of

# For each target, the unit of each of its names: None while that is unknown, or if it cannot be known.
UnitsByTarget = Mapping[str, dict[str, str | None]]

_NO_VALUES: Mapping[Reference, tuple[float, str]] = {}
_CLOCK = Reference(None, "clock")


@dataclass(frozen=True)
class Typed:
    """A term and the unit of its value. A `bare` one is made of numbers with no unit written."""

    term: Term
    unit: str
    reads: frozenset[Reference] = frozenset()
    bare: bool = False

    def to(self, unit: str) -> "Typed":
        if unit == self.unit:
            return self
        return Typed(_scaled(self.term, units.ratio(self.unit, unit)), unit, self.reads)

    def read_as(self, unit: str) -> "Typed":
        """A bare number taken to be in `unit`; anything else as it is."""
        return Typed(self.term, unit) if self.bare else self

    @property
    def is_zero(self) -> bool:
        return self.bare and self.term == 0

    @property
    def is_percentage(self) -> bool:
        return self.unit in ("%", "percent")


def apply(operator: str, left: Typed, right: Typed) -> Typed:
    """The product or the quotient."""
    unit, factor = units.product(left.unit, right.unit, 1 if operator == "*" else -1)
    term = _scaled(Apply(operator, (left.term, right.term)), factor)
    return Typed(term, unit, left.reads | right.reads, left.bare and right.bare)


def constant(formula: Formula | None) -> float | None:
    return formula.term if formula and isinstance(formula.term, float) else None


def checked_unit(unit: str, at: Position, diagnostics: Diagnostics) -> str | None:
    try:
        return units.canonical(unit)
    except UnitError as error:
        unknown = next((word for word in unit.split("/") if word not in units.unit_names()), unit)
        diagnostics.error(at, str(error), unknown, units.unit_names())
        return None


class Scope:
    """The names that one target's expressions can read."""

    def __init__(self, target: Target, units_by_target: UnitsByTarget, diagnostics: Diagnostics) -> None:
        self.target = target
        self.units = units_by_target[target.name]
        self.diagnostics = diagnostics
        self._units_by_target = units_by_target

    def fit(self, typed: Typed | None, value: Value, unit: str | None, what: str) -> Typed | None:
        if typed is None or unit is None:
            return None
        if typed.is_zero:
            return typed.read_as(unit)
        if convertible(typed.unit, unit):
            return typed.to(unit)
        message = f"{what} is {in_unit(unit)}, but '{value}' is {in_unit(typed.unit)}"
        self.diagnostics.error(start_of(value), message + _advice(typed, unit))
        return None

    def fitted(self, typed: Typed | None, value: Value, unit: str | None, what: str) -> Formula | None:
        """The formula for `value`, in the `unit` of `what`. It is worked out now if it reads nothing."""
        if (typed := self.fit(typed, value, unit, what)) is None:
            return None
        formula = Formula(str(value), typed.reads, typed.term)
        if typed.reads:
            return formula
        try:
            return Formula(formula.text, formula.reads, formula.evaluate(_NO_VALUES.__getitem__))
        except FormulaError as error:
            self.diagnostics.error(start_of(value), error.cause)
            return None

    def clock(self) -> Typed | None:
        """The target's clock, if it has one. An error in it is reported where it is defined."""
        unit = self.units.get("clock", "")
        if unit is not None and not measures_alike(unit, "MHz"):
            return None
        return Typed(Read(_CLOCK, "MHz"), "MHz", frozenset([_CLOCK]))

    def typed(self, value: Value, bare_unit: str = "") -> Typed | None:
        """A bare number that is added to, or compared with, something in `bare_unit` is in that unit."""
        if isinstance(value, Quantity):
            return self._quantity(value)
        if isinstance(value, Name):
            return self._name(value)
        if isinstance(value, Text) or value.operator in ("[", "("):
            what = "a string" if isinstance(value, Text) else "a list"
            self.diagnostics.error(value.at, f"expected a number, found {what}")
            return None
        found = [self.typed(operand, bare_unit) for operand in value.operands]
        if value.operator not in ("+", "-", "*", "/", "unary -", "min", "max", "round_up"):
            message = f"unknown function '{value.operator}'; there are min, max and round_up"
            self.diagnostics.error(value.at, message)
            return None
        operands = [operand for operand in found if operand]
        if len(operands) < len(found):
            return None
        if value.operator == "unary -":
            return replace(operands[0], term=Apply("negate", (operands[0].term,)))
        if value.operator in ("*", "/"):
            return self._product(value, *operands)
        return self._alike(value, operands, bare_unit)

    def _quantity(self, quantity: Quantity) -> Typed | None:
        unit = checked_unit(quantity.unit, quantity.at, self.diagnostics)
        try:
            number = float(quantity.number)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            fault = "too large" if quantity.number[:1].isdigit() and number == math.inf else "not a number"
            self.diagnostics.error(quantity.at, f"'{quantity.number}' is {fault}")
            return None
        if number == 0 and quantity.number.lower().partition("e")[0].strip("0._-"):
            self.diagnostics.error(quantity.at, f"'{quantity.number}' is too small")
            return None
        return None if unit is None else Typed(number, unit, bare=not quantity.unit)

    def _name(self, name: Name) -> Typed | None:
        target = name.target or self.target.name
        known = self._units_by_target.get(target)
        if known is None:
            self.diagnostics.missing(name.at, f"unknown target '{target}'", target, self._units_by_target)
            return None
        if name.name not in known:
            message = f"unknown name '{name.name}'"
            if len(self._units_by_target) > 1:
                message += f" in target '{target}'"
            if name.name in units.unit_names():
                message += f"; a unit follows a number, as in '1 {name.name}'"
            self.diagnostics.missing(name.at, message, name.name, known)
            return None
        unit = known[name.name]
        if unit is None or checked_unit(unit, name.at, self.diagnostics) is None:
            return None
        reference = Reference(None if target == self.target.name else target, name.name)
        return Typed(Read(reference, unit), unit, frozenset([reference]))

    def _product(self, value: Compound, left: Typed, right: Typed) -> Typed | None:
        if value.operator == "/" and right.term == 0:
            self.diagnostics.error(value.at, f"'{value}' divides by zero")
            return None
        try:
            return apply(value.operator, left, right)
        except UnitError as error:
            self.diagnostics.error(value.at, str(error))
            return None

    def _alike(self, value: Compound, operands: list[Typed], bare_unit: str) -> Typed | None:
        """A sum, a difference, or a function's value, in the first unit that it names."""
        if value.operator == "round_up" and len(operands) != 2:
            self.diagnostics.error(value.at, "round_up takes a value and a step")
            return None
        if len(operands) < 2:
            self.diagnostics.error(value.at, f"{value.operator} takes two values or more")
            return None
        pairs, terms = [*zip(value.operands, operands, strict=True)], []
        first, unit = next(((written, typed.unit) for written, typed in pairs if not typed.bare), (None, ""))
        bare = first is None
        for written, operand in pairs:
            if operand.is_zero or (bare_unit and not bare and convertible(unit, bare_unit)):
                operand = operand.read_as(unit if operand.is_zero else bare_unit)
            if not convertible(operand.unit, unit):
                message = f"'{first}' is {in_unit(unit)}, but '{written}' is {in_unit(operand.unit)}"
                self.diagnostics.error(value.at, f"units clash: {message}{_advice(operand, unit)}")
                return None
            terms.append(operand.to(unit).term)
        reads = frozenset().union(*(operand.reads for operand in operands))
        return Typed(Apply(value.operator, tuple(terms)), unit, reads, bare)


def measures_alike(unit: str, other: str) -> bool:
    """Like `convertible`, for a unit that may have come from a loaded file and be unknown."""
    try:
        return convertible(unit, other)
    except UnitError:
        return False


def is_time_for_cycles(given: str, wanted: str) -> bool:
    return measures_alike(given, "ns") and measures_alike(wanted, "cycles")


def in_unit(unit: str) -> str:
    return f"in {unit}" if unit else describe(unit)


def _advice(typed: Typed, wanted: str) -> str:
    if typed.bare:
        return "; give it a unit"
    if is_time_for_cycles(typed.unit, wanted):
        return "; a time multiplied by a clock is cycles"
    if is_time_for_cycles(wanted, typed.unit):
        return "; cycles divided by a clock are a time"
    return ""


def _scaled(term: Term, factor: Fraction) -> Term:
    if factor == 1:
        return term
    if isinstance(term, float):
        return units.rescale(term, factor)
    # Dividing by 1000 is exact where multiplying by 0.001 is not.
    return Apply("*", (term, float(factor))) if factor > 1 else Apply("/", (term, float(1 / factor)))
