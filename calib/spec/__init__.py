"""From text to a checked spec."""

from calib.spec.checker import LIBRARIES, load_spec
from calib.spec.diagnostics import SpecErrors

__all__ = ["LIBRARIES", "SpecErrors", "load_spec"]
