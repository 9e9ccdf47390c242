"""Ways of measuring: a template, a claim, and how samples become a value."""

from collections.abc import Mapping
from functools import cache

from calib.core.machine import FACTS
from calib.core.signature import Argument, MethodSignature
from calib.methods import (
    access,
    bandwidth,
    branch,
    chase,
    clock,
    code_footprint,
    colouring,
    conflict,
    forwarding,
    instruction,
    issue,
    ping_pong,
    tlb,
    window,
)
from calib.methods.method import Method

# It runs nothing: the value is the operating system's, and is labelled so.
REPORTED = MethodSignature(
    "reported", "cpu", "", (Argument("fact", "word", choices=tuple(FACTS)),), unit_by="fact", units=FACTS
)

_CORE = (instruction, clock, issue, window, branch, forwarding, code_footprint)
_MEMORY = (chase, conflict, colouring, tlb, bandwidth, access, ping_pong)


@cache
def timed_methods() -> Mapping[str, Method]:
    return {method.signature.name: method for module in _CORE + _MEMORY for method in module.methods()}


def signatures() -> tuple[MethodSignature, ...]:
    return (*(method.signature for method in timed_methods().values()), REPORTED)
