"""Finds parts by looking, so that a new method or member of an axis needs no entry in a list."""

import pkgutil
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from calib.core.errors import CalibError


def parts_of(package: str, folders: bool = False) -> list[str]:
    """The names of its modules, or of its packages, in order. None of them is imported."""
    found = pkgutil.iter_modules(import_module(package).__path__)
    return sorted(each.name for each in found if each.ispkg == folders and each.name.isidentifier())


def members(axis: str, module: str) -> list[str]:
    """The folders of calib/`axis`/ that have such a module."""
    return [name for name in parts_of(f"calib.{axis}", True) if find_spec(f"calib.{axis}.{name}.{module}")]


def member(axis: str, name: str, module: str) -> Any:
    """A module is imported only when it is used, which keeps `calib check` quick."""
    return import_module(f"calib.{axis}.{name}.{module}")


def methods_in(package: str) -> dict[str, Any]:
    """Those of every module that has a `methods()`."""
    found: dict[str, Any] = {}
    for module in (f"{package}.{part}" for part in parts_of(package)):
        for method in getattr(import_module(module), "methods", tuple)():
            if found.setdefault(method.signature.name, method) is not method:
                path = module.partition(".")[2].replace(".", "/")
                raise CalibError(f"{path}.py defines a second method '{method.signature.name}'")
    return found
