"""An expression whose units have been checked, ready to be given values."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from calib.core.errors import CalibError
from calib.core.units import convert


class FormulaError(CalibError):
    """A formula has no value for the numbers that it was given."""


@dataclass(frozen=True)
class Reference:
    """A parameter of another target or, with no `target`, of the same one."""

    target: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.target}.{self.name}" if self.target else self.name


Lookup = Callable[[Reference], tuple[float, str]]


@dataclass(frozen=True)
class Read:
    reference: Reference
    unit: str


@dataclass(frozen=True)
class Apply:
    operation: str
    operands: tuple["Term", ...]


Term = float | Read | Apply

_OPERATIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "negate": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "round_up": lambda value, step: math.ceil(round(value / abs(step), 9)) * abs(step),
}


@dataclass(frozen=True)
class Formula:
    text: str
    reads: frozenset[Reference]
    term: Term

    def evaluate(self, lookup: Lookup) -> float:
        """The value, in the unit that the formula's place in the spec wants."""
        try:
            return _value(self.term, lookup)
        except ZeroDivisionError as error:
            raise FormulaError(f"'{self.text}' divides by zero") from error
        except OverflowError as error:
            raise FormulaError(f"'{self.text}' is too large to compute") from error


def _value(term: Term, lookup: Lookup) -> float:
    if isinstance(term, Apply):
        value = _OPERATIONS[term.operation](*[_value(operand, lookup) for operand in term.operands])
    elif isinstance(term, Read):
        value = float(convert(*lookup(term.reference), term.unit))
    else:
        value = term
    if not math.isfinite(value):
        raise OverflowError
    return value
