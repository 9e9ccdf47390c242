"""From text to a checked spec."""

from calib.spec.checked import (
    AgentSettings,
    Assume,
    Check,
    Definition,
    Derive,
    Emit,
    Expectation,
    Known,
    Measure,
    Place,
    Spec,
    Target,
)
from calib.spec.checker import LIBRARIES, load_spec
from calib.spec.diagnostics import SpecErrors
from calib.spec.formula import Formula, FormulaError, Lookup, Reference
from calib.spec.position import Position

__all__ = [
    "LIBRARIES",
    "AgentSettings",
    "Assume",
    "Check",
    "Definition",
    "Derive",
    "Emit",
    "Expectation",
    "Formula",
    "FormulaError",
    "Known",
    "Lookup",
    "Measure",
    "Place",
    "Position",
    "Reference",
    "Spec",
    "SpecErrors",
    "Target",
    "load_spec",
]
