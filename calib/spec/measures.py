"""Checks a `measure`, with the `amend`s that change it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from calib.core.checked_spec import Expectation, Known, Measure
from calib.core.formula import Apply, Formula
from calib.core.privacy import file_name
from calib.core.signature import Argument, Catalogue, MethodSignature
from calib.core.units import convertible
from calib.spec import arguments, syntax
from calib.spec.diagnostics import either
from calib.spec.expressions import Scope, Typed, apply, constant, in_unit
from calib.spec.lines import Origin, Rank
from calib.spec.paths import find_file, neighbours
from calib.spec.syntax import Clause
from calib.spec.values import Quantity, Text, Value, start_of

DEFAULT_TOLERANCE_PERCENT = "5"

# A clause that fills one of these replaces an earlier one, so two of one rank would depend on their order.
_SLOTS = {
    "method": "method",
    "range": "range",
    "expect code": "expected code",
    "optional": "'optional' or 'required'",
    "required": "'optional' or 'required'",
}


class MeasureChecker:
    def __init__(self, scope: Scope, kind: str, catalogue: Catalogue) -> None:
        self._scope = scope
        self._diagnostics = scope.diagnostics
        self._kind = kind
        self._catalogue = catalogue
        self._methods = {method.name: method for method in catalogue.methods if method.kind == kind}

    def check(
        self, statement: syntax.Measure, origin: Origin, amends: Iterable[tuple[syntax.Amend, Origin]]
    ) -> Measure:
        """After an error the result is partial, and serves only to find further errors."""
        name, unit, call = statement.name.text, self._scope.units[statement.name.text], statement.method
        if call is None and not any(clause.keyword == "skipped" for clause in statement.clauses):
            self._diagnostics.error(statement.name.at, f"'{name}' has no method")
        given = self._method(statement, call, unit, origin.folder) if call else {}
        reads = frozenset(read for held in given.values() if isinstance(held, Formula) for read in held.reads)
        clauses = self._without_repeats(statement.clauses, name, {})
        amendments: list[str] = []
        filled: dict[Rank, dict[str, Clause]] = {}
        for amend, source in sorted(amends, key=lambda pair: pair[1].rank):
            for clause in self._without_repeats(amend.clauses, name, filled.setdefault(source.rank, {})):
                if clause.call:
                    self._diagnostics.error(clause.at, "amend changes a measure's checks, not its method")
                clauses.append(clause)
                amendments += [] if source.shipped else [str(clause)]
        method = call.name.text if call else ""
        measure = Measure(name, unit or "", method, _public_text(call), given, statement.at)
        return replace(
            self._with_checks(measure, clauses, unit),
            amendments=tuple(amendments),
            from_library=origin.shipped,
            reads=reads,
        )

    def _without_repeats(
        self, clauses: Iterable[Clause], name: str, filled: dict[str, Clause]
    ) -> list[Clause]:
        kept = []
        for clause in clauses:
            slot = _SLOTS.get(clause.keyword)
            first = filled.setdefault(slot, clause) if slot else clause
            if first is clause or (
                clause.keyword == first.keyword and clause.keyword in ("optional", "required")
            ):
                kept.append(clause)
            else:
                self._diagnostics.error(clause.at, f"'{name}' already has its {slot} from {first.at}")
        return kept

    def _with_checks(self, measure: Measure, clauses: list[Clause], unit: str | None) -> Measure:
        what = f"'{measure.name}'"
        limits, code, optional = None, "", False
        counters: list[Expectation | None] = []
        known: list[Known | None] = []
        for clause in clauses:
            if clause.keyword == "range":
                limits = self._range(clause, unit, what)
            elif clause.keyword == "known":
                known.append(self._known(clause, unit, what))
            elif clause.metric:
                counters.append(self._expectation(clause, clause.metric))
            elif clause.keyword == "expect code":
                code = arguments.string(clause.values[0], "the expected opcode", self._diagnostics) or ""
            elif clause.keyword in ("optional", "required"):
                optional = clause.keyword == "optional"
        return replace(
            measure,
            counters=tuple(filter(None, counters)),
            code=code,
            range=limits,
            known=tuple(filter(None, known)),
            optional=optional,
        )

    def _method(
        self, statement: syntax.Measure, call: syntax.Call, unit: str | None, folder: Path
    ) -> dict[str, Formula | str]:
        method = self._methods.get(call.name.text)
        if method is None:
            kinds = [other.kind for other in self._catalogue.methods if other.name == call.name.text]
            if kinds:
                message = f"{call.name} is a {either(kinds)} method, not a {self._kind} one"
                self._diagnostics.error(call.name.at, message)
            else:
                self._diagnostics.wrong_word(
                    call.name.at, f"unknown method '{call.name}'", call.name.text, self._methods
                )
            return {}
        accepted = {argument.name: argument for argument in method.arguments}
        written = arguments.named(call, accepted, self._diagnostics)
        if len(written) == len(call.arguments):
            self._require(method, call, written)
        checked = {key: self._argument(accepted[key], value, folder) for key, value in written.items()}
        given = {key: value for key, value in checked.items() if value is not None}
        result = method.result_unit(given)
        decided = not method.unit_by or method.unit_by in given or len(given) == len(call.arguments) > 0
        if unit is not None and decided and not convertible(result, unit):
            message = (
                f"{call.name} gives a result {in_unit(result)}"
                if result
                else f"{call.name} gives a plain number"
            )
            advice = f"; write '{statement.name}: {result or 'count'}'"
            at = (statement.unit or statement.name).at
            self._diagnostics.error(at, f"'{statement.name}' is {in_unit(unit)}, but {message}{advice}")
        return given

    def _require(self, method: MethodSignature, call: syntax.Call, written: Mapping[str, Value]) -> None:
        required = [
            held.name for held in method.arguments if held.required and held.name not in method.one_of
        ]
        absent = [f"'{name}'" for name in required if name not in written]
        if absent:
            self._diagnostics.error(call.name.at, f"{call.name} needs {' and '.join(absent)}")
        elif method.one_of and sum(name in written for name in method.one_of) != 1:
            choices = either(f"'{name}'" for name in method.one_of)
            self._diagnostics.error(call.name.at, f"{call.name} takes exactly one of {choices}")

    def _argument(self, argument: Argument, value: Value, folder: Path) -> Formula | str | None:
        if argument.kind == "word":
            return arguments.choice(value, argument.name, argument.choices, self._diagnostics)
        if argument.kind == "quantity":
            formula = self._scope.formula(value, argument.unit, argument.name)
            number = constant(formula)
            fault = "" if number is None else _out_of_bounds(argument, number)
            if fault:
                self._diagnostics.error(start_of(value), f"{argument.name} must be {fault}, not {value}")
            return formula
        text = arguments.string(value, argument.name, self._diagnostics)
        if text is None or argument.kind == "text":
            return text
        path = find_file(text, folder)
        if path is None:
            self._diagnostics.error(
                value.at, f"there is no file {folder / text}", text, neighbours(text, folder)
            )
        return str(path.resolve()) if path else None

    def _range(self, clause: Clause, unit: str | None, what: str) -> tuple[Formula, Formula] | None:
        low, high = (self._scope.formula(value, unit, what, bare_in_unit=True) for value in clause.values)
        lowest, highest = constant(low), constant(high)
        if lowest is not None and highest is not None and lowest > highest:
            message = f"this range runs backward: {clause.values[0]} is more than {clause.values[1]}"
            self._diagnostics.error(start_of(clause.values[0]), message)
        return (low, high) if low and high else None

    def _known(self, clause: Clause, unit: str | None, what: str) -> Known | None:
        said: dict[str, Value] = {}
        for qualifier, held in zip(clause.qualifiers, clause.values[1:], strict=True):
            if said.setdefault(qualifier, held) is not held:
                self._diagnostics.error(start_of(held), f"'{qualifier}' is given twice")
        source = arguments.string(said["from"], "the source", self._diagnostics) if "from" in said else ""
        device = arguments.string(said["on"], "the device", self._diagnostics) if "on" in said else ""
        value = self._scope.formula(clause.values[0], unit, what, bare_in_unit=True)
        within = said.get("within") or Quantity(DEFAULT_TOLERANCE_PERCENT, "%", clause.at)
        margin = self._scope.typed(within, unit or "")
        if value is None or margin is None or unit is None:
            return None
        if margin.unit in ("%", "percent"):
            margin = apply("*", Typed(Apply("abs", (value.term,)), unit, value.reads), margin)
        tolerance = self._scope.finish(self._scope.fit(margin.read_as(unit), within, unit, what), within)
        if (constant(tolerance) or 0) < 0:
            self._diagnostics.error(start_of(within), "a tolerance cannot be negative")
        return Known(value, tolerance, source or "", device or "", str(clause)) if tolerance else None

    def _expectation(self, clause: Clause, metric: syntax.Word) -> Expectation | None:
        counters, written = self._catalogue.counters.get(self._kind, {}), clause.values[0]
        unit = counters.get(metric.text)
        if unit is None:
            self._diagnostics.wrong_word(metric.at, f"unknown counter '{metric}'", metric.text, counters)
        bound = self._scope.formula(written, unit, metric.text)
        if (
            unit == "%"
            and isinstance(written, Quantity)
            and not written.unit
            and (constant(bound) or 0) > 100
        ):
            self._diagnostics.error(written.at, f"{metric} is a fraction; did you mean '{written}%'?")
        text = f"{metric} {clause.comparison} {written}"
        return Expectation(metric.text, clause.comparison, bound, text) if bound else None


def _public_text(call: syntax.Call | None) -> str:
    """Results and packs quote the call, so its file goes without the user's folders."""
    text = str(call)
    for key, value in call.arguments if call else ():
        if key and key.text == "file" and isinstance(value, Text):
            text = text.replace(str(value), str(replace(value, text=file_name(value.text))))
    return text


def _out_of_bounds(argument: Argument, number: float) -> str:
    if argument.minimum is not None and number < argument.minimum:
        return f"at least {argument.minimum:.15g} {argument.unit}".rstrip()
    if argument.maximum is not None and number > argument.maximum:
        return f"at most {argument.maximum:.15g} {argument.unit}".rstrip()
    if argument.whole and not number.is_integer():
        return f"a whole number of {argument.unit}" if argument.unit else "a whole number"
    return ""
