"""Turns the raw options of an `emit` line into settings."""

import re
from collections.abc import Mapping

from calib.core.errors import BadInput
from calib.core.names import did_you_mean
from calib.simulators.gem5 import tables
from calib.simulators.gem5.settings import bandwidth_text
from calib.simulators.settings import RAW, UNMEASURED, Setting, Value, size_text

SIZES = ("size", "memory_size")
_SIZE = re.compile(r"([0-9]{1,18}) ?(?:([kKMGT])i?)?B")
_DECIMAL_RATE = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([MG])B/s")


def raw_settings(options: Mapping[str, Value]) -> dict[str, Setting]:
    settings = {}
    for key, value in sorted(options.items()):
        name = _dotted(key)
        if name in settings:
            raise BadInput(f"the gem5 option {name} is given twice")
        settings[name] = Setting(_as_gem5_takes_it(name, value), RAW)
    return settings


def rest_of_new_units(settings: Mapping[str, Setting]) -> dict[str, Setting]:
    """A raw option may name an op class that no parameter sets. Its latency has no sound default."""
    rest = {}
    for section in dict.fromkeys(name.partition(".")[0] for name in settings):
        if f"{section}.opLat" in tables.option_schemas():
            rest[f"{section}.count"] = Setting(2, UNMEASURED)
            rest[f"{section}.pipelined"] = Setting(True, UNMEASURED)
    return rest


def _dotted(key: str) -> str:
    known = tables.option_schemas()
    for name in (key, *(f"{section}.{key}" for section in tables.BARE_SECTIONS)):
        if name in known:
            return name
    candidates = known if "." in key else tables.signature().options
    raise BadInput(f"calib knows no gem5 option {key!r}", did_you_mean(key, candidates))


def _as_gem5_takes_it(name: str, value: Value) -> Value:
    """A spec's numbers are floats and its truth values are words. The schema judges what comes out."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if tables.option_schemas()[name].get("type") == "boolean":
        return {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower(), value)
    if name.partition(".")[2] in SIZES:
        if isinstance(value, str) and (found := _SIZE.fullmatch(value)):
            value = int(found[1]) * 1024 ** " KMGT".index((found[2] or " ").upper())
        if type(value) is int and value > 0:
            return size_text(value)
    if "bandwidth" in name and isinstance(value, str) and (found := _DECIMAL_RATE.fullmatch(value)):
        return bandwidth_text(float(found[1]) / (1 if found[2] == "G" else 1000))
    return value
