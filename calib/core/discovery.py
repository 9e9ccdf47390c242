"""Finds a package's parts by looking, so that a new method or emitter needs no entry in a list."""

import pkgutil
from importlib import import_module


def parts_of(package: str, folders: bool = False) -> list[str]:
    """The names of its modules, or of its packages, in order. None of them is imported."""
    found = pkgutil.iter_modules(import_module(package).__path__)
    return sorted(each.name for each in found if each.ispkg == folders and each.name.isidentifier())
