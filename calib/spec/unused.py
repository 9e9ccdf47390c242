"""Warns of lines that have no effect on any target."""

from collections.abc import Mapping, Sequence

from calib.core.checked_spec import Target
from calib.spec import syntax
from calib.spec.diagnostics import Diagnostics
from calib.spec.headers import Draft
from calib.spec.parameters import Parameters


def warn_of_unused(
    drafts: Sequence[Draft],
    targets: Sequence[Target],
    resolved: Mapping[str, Parameters],
    diagnostics: Diagnostics,
) -> None:
    read = {
        (name.target or draft.target.name, name.name)
        for draft in drafts
        for line in draft.lines
        for name in line.reads
    }
    read.update(
        (target.name, reference.name)
        for target in targets
        for definition in target.definitions.values()
        for reference in definition.reads
        if reference.target is None
    )
    idle: dict[int, tuple[syntax.Assume | syntax.Amend, Parameters]] = {}
    busy: set[int] = set()
    for draft in drafts:
        parameters = resolved[draft.target.name]
        for line in draft.lines:
            statement = line.statement
            if isinstance(statement, syntax.Assume | syntax.Amend) and not line.origin.shipped:
                if _has_effect(statement, parameters, read):
                    busy.add(id(statement))
                else:
                    idle.setdefault(id(statement), (statement, parameters))
    for statement, parameters in (pair for key, pair in idle.items() if key not in busy):
        name = statement.name
        if isinstance(statement, syntax.Amend):
            diagnostics.warn(name.at, f"'{name}' is assumed, so there is no measurement to amend")
        else:
            real = (held for names in (parameters.scope.units, parameters.emitted_units) for held in names)
            diagnostics.warn(name.at, f"nothing reads the assumed '{name}'", name.text, real)


def _has_effect(
    statement: syntax.Assume | syntax.Amend, parameters: Parameters, read: set[tuple[str, str]]
) -> bool:
    name, target = statement.name.text, parameters.target
    chosen = parameters.chosen[name]
    if isinstance(statement, syntax.Amend):
        return isinstance(chosen.statement, syntax.Measure)
    replaces = chosen.replaces is not None or (target.loaded is not None and name in target.loaded.parameters)
    # With no emitter for this kind, there is no list of the names that matter.
    emitted = name in parameters.emitted_units or not parameters.emitted_units
    return replaces or emitted or (target.name, name) in read
