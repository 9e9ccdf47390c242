"""From text to a checked spec."""

from calib.spec.checker import load_spec
from calib.spec.diagnostics import SpecErrors

__all__ = ["SpecErrors", "load_spec"]
