"""Checks the `agent(...)` line: which model fills templates, with what budgets, and from which manuals."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from calib.core.checked_spec import AgentSettings, Measure, Target
from calib.core.fill import DESCRIBE
from calib.spec import arguments, syntax
from calib.spec.diagnostics import Diagnostics, either
from calib.spec.lines import Origin
from calib.spec.paths import find_file, neighbours
from calib.spec.values import Compound, Value, start_of

MANUAL_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".html", ".htm", ".pdf")
LONGEST_S = 7 * 24 * 3600


def check_agent(lines: Sequence[tuple[syntax.Agent, Origin]], diagnostics: Diagnostics) -> AgentSettings:
    for statement, origin in lines:
        if origin.in_block:
            diagnostics.error(statement.at, "'agent' is said of a whole spec, not in a block")
        elif statement is not lines[0][0]:
            diagnostics.error(statement.at, f"the spec already has its agent, at {lines[0][0].at}")
    if not lines:
        return AgentSettings()
    statement, origin = lines[0]
    given = arguments.named(statement.call, [each.name for each in fields(AgentSettings)], diagnostics)
    checked = {key: _setting(key, value, origin.folder, diagnostics) for key, value in given.items()}
    return AgentSettings(**{key: value for key, value in checked.items() if value is not None})


def check_descriptions(targets: Sequence[Target], diagnostics: Diagnostics) -> None:
    """Fills are saved by name and architecture, so two that answer other questions must not share both."""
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


def _setting(key: str, value: Value, folder: Path, diagnostics: Diagnostics) -> Any:
    if key == "model":
        return arguments.string(value, "the model's name", diagnostics)
    if key == "manuals":
        listed = value.operands if isinstance(value, Compound) and value.operator == "[" else (value,)
        return tuple(filter(None, (_manual(each, folder, diagnostics) for each in listed)))
    setting = arguments.seconds(value, LONGEST_S) if key == "time" else arguments.scalar(value)
    if key == "time":
        right, wanted = setting is not None, "a length of time up to a week, such as 120 s"
    elif key in ("tries", "tokens"):
        right, wanted = type(setting) is int and setting > 0, "a whole number, at least 1"
    else:
        right, wanted = isinstance(setting, bool), "true or false"
    if not right:
        diagnostics.error(start_of(value), f"{key} is {wanted}")
    return setting if right else None


def _manual(value: Value, folder: Path, diagnostics: Diagnostics) -> Path | None:
    written = arguments.string(value, "a manual", diagnostics)
    path = find_file(written, folder) if written else None
    if written and path is None:
        diagnostics.error(
            value.at, f"there is no file {folder / written}", written, neighbours(written, folder)
        )
    elif path and path.suffix.lower() not in MANUAL_SUFFIXES:
        diagnostics.error(value.at, f"a manual's name ends in {either(MANUAL_SUFFIXES)}")
    return path
