"""What the range and consistency stages share: values that may be missing, and how numbers read."""

from calib.core.formula import FormulaError


class Unavailable(FormulaError):
    """A formula reads a parameter that has no value."""


def amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{number} {unit}".strip()
