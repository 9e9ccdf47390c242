"""Checks a target's `emit` lines."""

import re
from collections.abc import Iterable, Mapping

from calib.core.checked_spec import Emit, Scalar
from calib.core.formula import Formula
from calib.core.position import Position
from calib.core.signature import Catalogue, EmitterSignature
from calib.core.units import convertible
from calib.spec import arguments, limits, syntax
from calib.spec.diagnostics import either
from calib.spec.expressions import Scope, Typed, constant, in_unit, measures_alike
from calib.spec.parameters import in_cycles, is_time_for_cycles
from calib.spec.values import Text, Value, start_of, word_of

_FOLDER_NAME = re.compile(r"\w(?:[\w.-]*\w)?")


def check_emits(
    statements: Iterable[syntax.Emit],
    scope: Scope,
    kind: str,
    catalogue: Catalogue,
    defined_at: Mapping[str, Position],
) -> tuple[Emit, ...]:
    emits: dict[str, Emit] = {}
    for statement in statements:
        emitter = _emitter(statement.call.name, scope, kind, catalogue)
        emit = _emit(statement, emitter, scope) if emitter else None
        if emitter is None or emit is None:
            continue
        first = emits.setdefault(emit.folder, emit)
        if first is not emit:
            message = f"the emit at {first.position} already writes to {emit.folder}/"
            scope.diagnostics.error(statement.at, f'{message}; give this one a name = "..." of its own')
        for name in emitter.parameters.keys() - emit.what_ifs.keys():
            _check_input(name, emitter, scope, defined_at.get(name, statement.at))
    return tuple(emits.values())


def _emitter(name: syntax.Word, scope: Scope, kind: str, catalogue: Catalogue) -> EmitterSignature | None:
    namesakes = {emitter.kind: emitter for emitter in catalogue.emitters if emitter.name == name.text}
    if not namesakes:
        fitting = [emitter.name for emitter in catalogue.emitters if emitter.kind == kind]
        scope.diagnostics.wrong_word(name.at, f"unknown emitter '{name}'", name.text, fitting)
    elif kind not in namesakes and not scope.diagnostics.incomplete:
        message = f"{name} models {either(namesakes)} targets, and '{scope.target}' is {kind}"
        scope.diagnostics.error(name.at, message)
    return namesakes.get(kind)


def _emit(statement: syntax.Emit, emitter: EmitterSignature, scope: Scope) -> Emit | None:
    folder: str | None = emitter.name
    written: dict[str, Value] = {}
    options: dict[str, Scalar] = {}
    for key, value in arguments.keyed(statement.call, scope.diagnostics):
        bare = isinstance(key, syntax.Word)
        if bare and key.text == "name":
            folder = _folder(emitter, value, scope)
        elif bare and key.text in emitter.parameters:
            written[key.text] = value
        elif not bare or key.text in emitter.options:
            options.update(_option(key, value, scope))
        else:
            message = (
                f"{emitter.name} has no parameter or option '{key}' (other simulator options go in quotes)"
            )
            scope.diagnostics.error(
                key.at, message, key.text, ["name", *emitter.parameters, *emitter.options]
            )
    what_ifs = _what_ifs(written, emitter, scope)
    return Emit(emitter.name, folder, what_ifs, options, statement.at) if folder else None


def _folder(emitter: EmitterSignature, value: Value, scope: Scope) -> str | None:
    name = word_of(value)
    if name and _FOLDER_NAME.fullmatch(name) and len(name.encode()) <= limits.NAME_BYTES:
        return f"{emitter.name}-{name}"
    message = f"name goes into a folder's name: use up to {limits.NAME_BYTES} letters, digits and _"
    scope.diagnostics.error(start_of(value), message + ", with - or . between them")
    return None


def _option(key: syntax.Word | Text, value: Value, scope: Scope) -> dict[str, Scalar]:
    setting = arguments.scalar(value)
    if not key.text.strip():
        scope.diagnostics.error(key.at, "an option's name is empty")
    elif setting is None:
        message = "a simulator's own option takes a string, a word, a number with no unit, true or false"
        scope.diagnostics.error(start_of(value), message)
    else:
        return {key.text: setting}
    return {}


def _what_ifs(written: Mapping[str, Value], emitter: EmitterSignature, scope: Scope) -> dict[str, Formula]:
    typed = {name: scope.typed(value) for name, value in written.items()}
    # A time is counted in cycles of the clock that this very system will run at.
    new_clock = typed.get("clock")
    clock: Typed | None = new_clock if new_clock and convertible(new_clock.unit, "MHz") else scope.clock()
    what_ifs = {}
    for name, value in written.items():
        unit, given = emitter.parameters[name], typed[name]
        if given and is_time_for_cycles(given, unit):
            given = in_cycles(given, clock, value, scope)
        formula = scope.finish(scope.fit(given, value, unit, f"'{name}'"), value)
        if (constant(formula) or 0) < 0:
            scope.diagnostics.error(start_of(value), f"'{name}' cannot be negative")
        if formula:
            what_ifs[name] = formula
    return what_ifs


def _check_input(name: str, emitter: EmitterSignature, scope: Scope, at: Position) -> None:
    unit, wanted = scope.units.get(name), emitter.parameters[name]
    if unit is None or measures_alike(unit, wanted):
        return
    message = f"'{name}' is {in_unit(unit)}, but {emitter.name}'s is {in_unit(wanted)}"
    if measures_alike(unit, "ns") and convertible(wanted, "cycles") and not scope.clock():
        scope.diagnostics.missing(at, f"{message}; to give it as a time, assume a clock too", "clock")
    else:
        scope.diagnostics.error(at, message)
