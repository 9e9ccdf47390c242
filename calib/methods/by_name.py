"""Gathers the methods of a package's modules."""

from importlib import import_module
from typing import Any

from calib.core.discovery import parts_of
from calib.core.errors import CalibError


def methods_in(package: str) -> dict[str, Any]:
    """Those of every module that has a `methods()`."""
    found: dict[str, Any] = {}
    for module in (f"{package}.{part}" for part in parts_of(package)):
        for method in getattr(import_module(module), "methods", tuple)():
            if found.setdefault(method.signature.name, method) is not method:
                path = module.partition(".")[2].replace(".", "/")
                raise CalibError(f"{path}.py defines a second method '{method.signature.name}'")
    return found
