"""Checks the `agent(...)` line: which model fills templates, with what budgets, and from which manuals."""

from collections.abc import Sequence
from pathlib import Path

from calib.core.checked_spec import AgentSettings, Measure, Target
from calib.core.fill import DESCRIBE
from calib.core.names import either
from calib.core.signature import FLAG, TEXT, Option
from calib.spec import arguments, syntax
from calib.spec.diagnostics import Diagnostics
from calib.spec.lines import Origin

_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".html", ".htm", ".pdf")
_MANUAL = rf"(?i).+\.({'|'.join(suffix[1:] for suffix in _SUFFIXES)})"
_OPTIONS = {
    "model": TEXT,
    **dict.fromkeys(("tries", "tokens"), Option("number", "a whole number, at least 1", whole=True)),
    "time": Option("time", "a length of time up to a week, such as 120 s", most=7 * 24 * 3600),
    "manuals": Option("file", f"a file whose name ends in {either(_SUFFIXES)}", _MANUAL, many=True),
    **dict.fromkeys(("knowledge", "library"), FLAG),
}


def check_agent(lines: Sequence[tuple[syntax.Agent, Origin]], diagnostics: Diagnostics) -> AgentSettings:
    for statement, origin in lines:
        if origin.in_block:
            diagnostics.error(statement.at, "'agent' is said of a whole spec, not in a block")
        elif statement is not lines[0][0]:
            diagnostics.error(statement.at, f"the spec already has its agent, at {lines[0][0].at}")
    if not lines:
        return AgentSettings()
    statement, origin = lines[0]
    settings = arguments.settings(statement.call, _OPTIONS, origin.folder, diagnostics)
    return AgentSettings(manuals=tuple(map(Path, settings.pop("manuals", ()))), **settings)


def check_descriptions(targets: Sequence[Target], diagnostics: Diagnostics) -> None:
    """Fills are saved by name and architecture, so two with different descriptions must not share both."""
    seen: dict[tuple[str, str], list[tuple[Target, Measure]]] = {}
    for target in targets:
        for held in target.definitions.values():
            if not (isinstance(held, Measure) and DESCRIBE in held.arguments):
                continue
            for other, earlier in (alike := seen.setdefault((target.kind, held.name), [])):
                archs = {each.options.get("arch") for each in (target, other)} - {None}
                if len(archs) < 2 and earlier.arguments[DESCRIBE] != held.arguments[DESCRIBE]:
                    message = f"'{other.name}' describes '{held.name}' otherwise, and they would share a fill"
                    diagnostics.error(held.position, f"{message}; rename one")
                    break
            alike.append((target, held))
