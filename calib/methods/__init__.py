"""Ways of measuring: a template, a claim, and how samples become a value."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module

from calib.core.discovery import parts_of
from calib.core.errors import CalibError
from calib.core.machine import FACTS, GPU_FACTS
from calib.core.signature import Argument, MethodSignature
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
    """Those of every module here that has a `methods()`."""
    found: dict[str, Method] = {}
    for part in parts_of(__name__):
        for method in getattr(import_module(f"{__name__}.{part}"), "methods", tuple)():
            if found.setdefault(method.signature.name, method) is not method:
                raise CalibError(f"methods/{part}.py defines a second method '{method.signature.name}'")
    return found


@cache
def signatures() -> tuple[MethodSignature, ...]:
    cpu = (method.signature for method in timed_methods().values())
    return (*cpu, REPORTED, *(method.signature for method in gpu_methods().values()), _BY_THE_DRIVER)


def signature_of(kind: str, method: str) -> MethodSignature:
    return next(each for each in signatures() if (each.kind, each.name) == (kind, method))
