"""Ways of measuring: a template, a claim, and how samples become a value."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from calib.core.machine import FACTS, GPU_FACTS
from calib.core.signature import Argument, MethodSignature
from calib.methods.by_name import methods_in
from calib.methods.gpu import gpu_methods
from calib.methods.method import Method

# It runs nothing: the value is the operating system's, and is labelled so.
REPORTED = MethodSignature(
    "reported", "cpu", "", (Argument("fact", "word", choices=tuple(FACTS)),), unit_by="fact", units=FACTS
)

_BY_THE_DRIVER = replace(
    REPORTED, kind="cuda", arguments=(Argument("fact", "word", choices=tuple(GPU_FACTS)),), units=GPU_FACTS
)


@cache
def timed_methods() -> Mapping[str, Method]:
    return methods_in(__name__)


@cache
def signatures() -> tuple[MethodSignature, ...]:
    cpu = (method.signature for method in timed_methods().values())
    return (*cpu, REPORTED, *(method.signature for method in gpu_methods().values()), _BY_THE_DRIVER)


def signature_of(kind: str, method: str) -> MethodSignature:
    return next(each for each in signatures() if (each.kind, each.name) == (kind, method))
