"""Turns the raw options of an `emit` line into settings."""

import re
from collections.abc import Mapping

from calib.core.errors import BadInput
from calib.simulators.accelsim import tables
from calib.simulators.accelsim.syntax import quoted, unknown_option, value_fault, whole
from calib.simulators.settings import RAW, Setting, Value


def raw_settings(options: Mapping[str, Value]) -> dict[str, Setting]:
    """An option's name may leave out its dash."""
    settings = {}
    for key, value in sorted(options.items()):
        name = "-" + key.removeprefix("-")
        if name not in tables.options():
            raise BadInput(f"Accel-Sim has no option {quoted(name)}", unknown_option(name))
        if name in settings:
            raise BadInput(f"the Accel-Sim option {name} is given twice")
        text = _as_written(name, value)
        if fault := value_fault(name, text):
            raise BadInput(f"Accel-Sim cannot use {name}: {fault}")
        settings[name] = Setting(text, RAW)
    return settings


def raw_count(raw: Mapping[str, Setting], option: str, most: int) -> int | None:
    """A raw option that other settings are worked out from."""
    if option not in raw:
        return None
    count = whole(str(raw[option].value))
    if not 1 <= count <= most:
        raise BadInput(f"Accel-Sim cannot use {option}: it must be 1 to {most}, not {count}")
    return count


def _as_written(name: str, value: Value) -> str:
    """A spec's numbers are floats and its truth values are words."""
    text = str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
    if tables.options()[name].type != "text":
        return {"true": "1", "false": "0"}.get(text.lower(), text)
    if not re.fullmatch(r"[ -~]+", text) or re.search(r'["#]|^[- ]| $', text):
        rule = "a value is printable ASCII with no quotation mark or #, and starts with no dash or space"
        raise BadInput(f"Accel-Sim cannot use {name}: {rule}")
    return text
