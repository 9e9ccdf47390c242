"""From settings to the text of system.py."""

import json
from dataclasses import dataclass

from calib.simulators.gem5 import tables
from calib.simulators.gem5.settings import System
from calib.simulators.settings import Setting
from calib.simulators.text import header, inert, template

# Options that the script applies itself, because their place differs between gem5's versions.
# gem5 lets a class hold them only behind an underscore.
APPLIED_BY_SCRIPT = ("cpu.numIQEntries", "cpu.branchPred", "cpu.dtlb_entries")
# Options whose value is an object of the named class.
OBJECTS = ("prefetcher", "replacement_policy")
NO_OBJECT = "none"


@dataclass(frozen=True)
class Line:
    name: str
    value: str
    origin: str


def render(system: System) -> str:
    sections: dict[str, list[Line]] = {}
    for name, setting in system.settings.items():
        sections.setdefault(name.partition(".")[0], []).append(_line(name, setting))
    warnings = [f"Warning: {warning.removeprefix('gem5: ')}" for warning in system.warnings]
    return template(tables.FOLDER, "system.py.j2").render(
        header=header(system.target, system.arch, system.device, warnings),
        architecture=tables.architectures()[system.arch],
        sections=sections,
        units=[section for section in sections if f"{section}.opLat" in system.settings],
    )


def _line(name: str, setting: Setting) -> Line:
    option, value = name.partition(".")[2], setting.value
    if option in OBJECTS:
        text = "NULL" if value == NO_OBJECT else f"objects.{value}()"
    else:
        text = json.dumps(value) if isinstance(value, str) else repr(value)
    return Line(f"_{option}" if name in APPLIED_BY_SCRIPT else option, text, inert(setting.origin))
