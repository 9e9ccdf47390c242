"""Checks a target's `emit` lines."""

import re
from collections.abc import Mapping

from calib.core.checked_spec import Emit, Scalar
from calib.core.formula import Formula
from calib.core.names import either
from calib.core.position import Position
from calib.core.signature import EmitterSignature
from calib.core.units import convertible
from calib.spec import arguments, limits, syntax
from calib.spec.expressions import in_unit, is_time_for_cycles, measures_alike
from calib.spec.parameters import Parameters
from calib.spec.syntax import Value, start_of, word_of

_FOLDER_NAME = re.compile(r"\w(?:[\w.-]*\w)?")


def check_emits(scope: Parameters) -> tuple[Emit, ...]:
    emits: dict[str, Emit] = {}
    for statement in (line.statement for line in scope.lines if isinstance(line.statement, syntax.Emit)):
        emitter = _emitter(statement.call.name, scope)
        if emitter is None or (emit := _emit(statement, emitter, scope)) is None:
            continue
        first = emits.setdefault(emit.folder, emit)
        if first is not emit:
            message = f"the emit at {first.position} already writes to {emit.folder}/"
            scope.diagnostics.error(statement.at, f'{message}; give this one a name = "..." of its own')
        for name in emitter.parameters.keys() - emit.what_ifs.keys():
            _check_input(name, emitter, scope, statement.at)
    return tuple(emits.values())


def _emitter(name: syntax.Word, scope: Parameters) -> EmitterSignature | None:
    emitters, kind = scope.catalogue.emitters, scope.target.kind
    namesakes = {emitter.kind: emitter for emitter in emitters if emitter.name == name.text}
    if not namesakes:
        fitting = [emitter.name for emitter in emitters if emitter.kind == kind]
        scope.diagnostics.wrong_word(name.at, f"unknown emitter '{name}'", name.text, fitting)
    elif kind not in namesakes and not scope.diagnostics.incomplete:
        message = f"{name} models {either(namesakes)} targets, and '{scope.target.name}' is {kind}"
        scope.diagnostics.error(name.at, message)
    return namesakes.get(kind)


def _emit(statement: syntax.Emit, emitter: EmitterSignature, scope: Parameters) -> Emit | None:
    folder: str | None = emitter.name
    written: dict[str, Value] = {}
    options: dict[str, Scalar] = {}
    diagnostics = scope.diagnostics
    for key, value in arguments.keyed(statement.call, diagnostics):
        bare = isinstance(key, syntax.Word)
        if bare and key.text == "name":
            folder = _folder(emitter, value, scope)
        elif bare and key.text in emitter.parameters:
            written[key.text] = value
        elif bare and key.text not in emitter.options:
            message = (
                f"{emitter.name} has no parameter or option '{key}' (other simulator options go in quotes)"
            )
            diagnostics.error(key.at, message, key.text, ["name", *emitter.parameters, *emitter.options])
        elif not key.text.strip():
            diagnostics.error(key.at, "an option's name is empty")
        elif (setting := arguments.scalar(value)) is None:
            message = "a simulator's own option takes a string, a word, a number with no unit, true or false"
            diagnostics.error(start_of(value), message)
        else:
            options[key.text] = setting
    what_ifs = _what_ifs(written, emitter, scope)
    return Emit(emitter.name, folder, what_ifs, options, statement.at) if folder else None


def _folder(emitter: EmitterSignature, value: Value, scope: Parameters) -> str | None:
    name = word_of(value)
    if name and _FOLDER_NAME.fullmatch(name) and len(name.encode()) <= limits.NAME_BYTES:
        return f"{emitter.name}-{name}"
    message = f"name goes into a folder's name: use up to {limits.NAME_BYTES} letters, digits and _"
    scope.diagnostics.error(start_of(value), message + ", with - or . between them")
    return None


def _what_ifs(
    written: Mapping[str, Value], emitter: EmitterSignature, scope: Parameters
) -> dict[str, Formula]:
    typed = {name: scope.typed(value) for name, value in written.items()}
    # A time is counted in cycles of the clock that this very system will run at.
    new_clock = typed.get("clock")
    clock = new_clock if new_clock and convertible(new_clock.unit, "MHz") else scope.clock()
    return {
        name: formula
        for name, value in written.items()
        if (formula := scope.for_emitter(name, typed[name], value, emitter.parameters[name], clock))
    }


def _check_input(name: str, emitter: EmitterSignature, scope: Parameters, emit_at: Position) -> None:
    unit, wanted = scope.units.get(name), emitter.parameters[name]
    if unit is None or measures_alike(unit, wanted):
        return
    at = scope.chosen[name].statement.name.at if name in scope.chosen else emit_at
    message = f"'{name}' is {in_unit(unit)}, but {emitter.name}'s is {in_unit(wanted)}"
    if is_time_for_cycles(unit, wanted) and not scope.clock():
        scope.diagnostics.missing(at, f"{message}; to give it as a time, assume a clock too", "clock")
    else:
        scope.diagnostics.error(at, message)
