"""Reads emitters/gem5/: the parameters, the architectures and the schema of the options."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from calib.core.resources import data_folder, read_yaml
from calib.core.signature import EmitterSignature
from calib.simulators.wanted import Wanted, units_of

FOLDER = data_folder("emitters") / "gem5"
# Options of these sections may be named without the section.
BARE_SECTIONS = ("cpu", "machine")


@dataclass(frozen=True)
class UnitSource:
    op: str
    micro_ops: int = 1
    then: str = ""
    serial: bool = False
    rate_only: bool = False


@dataclass(frozen=True)
class Architecture:
    isa: str
    cpu: str
    instruction_alignment_bits: int
    units: Mapping[str, UnitSource]


@cache
def _mapping() -> Any:
    return read_yaml(FOLDER / "mapping.yaml")


@cache
def schema() -> Any:
    return json.loads((FOLDER / "schema.json").read_bytes())


@cache
def parameters() -> Mapping[str, Wanted]:
    return {name: Wanted(**entry) for name, entry in _mapping()["parameters"].items()}


@cache
def architectures() -> Mapping[str, Architecture]:
    found = {}
    for name, entry in _mapping()["architectures"].items():
        units = {op_class: UnitSource(**source) for op_class, source in entry["units"].items()}
        found[name] = Architecture(**{**entry, "units": units})
    return found


def _definition(entry: Any) -> Any:
    return schema()["$defs"][entry["$ref"].rpartition("/")[2]] if "$ref" in entry else entry


@cache
def option_schemas() -> Mapping[str, Any]:
    """The schema of every option, by its dotted name."""
    return {
        f"{section}.{name}": _definition(entry)
        for section, described in schema()["properties"].items()
        for name, entry in _definition(described)["properties"].items()
    }


def signature() -> EmitterSignature:
    units = units_of(parameters())
    bare = [name for section in BARE_SECTIONS for name in schema()["properties"][section]["properties"]]
    return EmitterSignature("gem5", "cpu", units, tuple(name for name in bare if name not in units))
