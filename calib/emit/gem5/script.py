"""From settings to the text of system.py."""

import json
import textwrap
from dataclasses import dataclass

import jinja2

from calib.core.version import VERSION
from calib.emit.gem5 import tables
from calib.emit.gem5.settings import Setting, System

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
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(tables.FOLDER),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template("system.py.j2").render(
        header=_header(system),
        architecture=tables.architectures()[system.arch],
        sections=sections,
        units=[section for section in sections if f"{section}.opLat" in system.settings],
    )


def _header(system: System) -> list[str]:
    device = f", {system.device:.200}" if system.device else ""
    paragraphs = [f"Target: {system.target:.200} ({system.arch}{device}), by calib {VERSION}"]
    paragraphs += [f"Warning: {warning.removeprefix('gem5: ')}" for warning in system.warnings]
    return [line for text in paragraphs for line in textwrap.wrap(_inert(text), 108, subsequent_indent="  ")]


def _line(name: str, setting: Setting) -> Line:
    option, value = name.partition(".")[2], setting.value
    if option in OBJECTS:
        text = "NULL" if value == NO_OBJECT else f"objects.{value}()"
    else:
        text = json.dumps(value) if isinstance(value, str) else repr(value)
    return Line(f"_{option}" if name in APPLIED_BY_SCRIPT else option, text, _inert(setting.origin))


def _inert(text: str) -> str:
    """Printable ASCII on one line: nothing in it can end a comment, whatever locale gem5 runs in."""
    return text.encode("unicode_escape").decode("ascii")
