"""Ways of measuring a CPU: a template, a claim, and how samples become a value."""

from collections.abc import Mapping
from functools import cache

from calib.core.discovery import methods_in
from calib.core.method import Method


@cache
def timed_methods() -> Mapping[str, Method]:
    return methods_in(__name__)
