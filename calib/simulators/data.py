"""Reads a simulator's data from emitters/<name>/."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from calib.core.protocols.simulator import Wanted
from calib.core.resources import data_folder, read_yaml


def folder_of(simulator: str) -> Path:
    return data_folder("emitters") / simulator


@cache
def table_of(simulator: str, name: str) -> Any:
    return read_yaml(folder_of(simulator) / f"{name}.yaml")


@cache
def parameters_of(simulator: str) -> Mapping[str, Wanted]:
    return {name: Wanted(**entry) for name, entry in table_of(simulator, "mapping")["parameters"].items()}
