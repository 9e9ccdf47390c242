"""Works out the unit of every parameter, and the formulas of `derive` and `assume`."""

from collections.abc import Mapping, Sequence

from calib.core.checked_spec import Target
from calib.core.formula import Formula
from calib.core.signature import Catalogue
from calib.core.units import convertible
from calib.spec import syntax
from calib.spec.diagnostics import Diagnostics
from calib.spec.expressions import Scope, Typed, apply, checked_unit, constant
from calib.spec.ordering import dependencies_first
from calib.spec.overriding import Chosen
from calib.spec.values import Value, names_in, start_of


class Parameters:
    """One target's definitions, with the scope that they are read in."""

    def __init__(
        self, target: Target, chosen: Mapping[str, Chosen], scope: Scope, catalogue: Catalogue
    ) -> None:
        self.target = target
        self.chosen = chosen
        self.scope = scope
        self.emitted_units = {
            name: unit
            for emitter in catalogue.emitters
            if emitter.kind == target.kind
            for name, unit in emitter.parameters.items()
        }

    def formula(self, statement: syntax.Derive | syntax.Assume) -> Formula | None:
        name, value = statement.name.text, statement.value
        unit, typed = self.scope.units[name], self._as_written(statement)
        emitted = isinstance(statement, syntax.Assume) and name in self.emitted_units
        if typed and unit and emitted and is_time_for_cycles(typed, unit):
            typed = in_cycles(typed, self.scope.clock(), value, self.scope)
        formula = self.scope.finish(self.scope.fit(typed, value, unit, f"'{name}'"), value)
        if emitted and (constant(formula) or 0) < 0:
            self.scope.diagnostics.error(start_of(value), f"'{name}' cannot be negative")
        return formula

    def unit_source(self, name: str) -> syntax.Definition:
        """The statement that gives `name` its unit."""
        return self.chosen[name].replaces or self.chosen[name].statement

    def inferred_unit(self, statement: syntax.Derive | syntax.Assume) -> str | None:
        typed = self._as_written(statement)
        if typed is None:
            return None
        wanted = self.emitted_units.get(statement.name.text)
        if wanted is None or isinstance(statement, syntax.Derive):
            return typed.unit
        as_cycles = is_time_for_cycles(typed, wanted) and self.scope.clock()
        return wanted if as_cycles or typed.is_zero or convertible(typed.unit, wanted) else typed.unit

    def _as_written(self, statement: syntax.Derive | syntax.Assume) -> Typed | None:
        typed = self.scope.typed(statement.value)
        if statement.unit is None:
            return typed
        unit = checked_unit(statement.unit.text, statement.unit.at, self.scope.diagnostics)
        if typed and unit is not None:
            typed = typed.read_as(unit)
        return self.scope.fit(typed, statement.value, unit, f"'{statement.name}'")


def resolve_units(
    targets: Sequence[tuple[Target, Mapping[str, Chosen]]], catalogue: Catalogue, diagnostics: Diagnostics
) -> dict[str, Parameters]:
    """Declared units come first. The others follow from their formulas, in the order that those need."""
    units: dict[str, dict[str, str | None]] = {target.name: {} for target, _ in targets}
    resolved = {
        target.name: Parameters(target, chosen, Scope(target.name, units, diagnostics), catalogue)
        for target, chosen in targets
    }
    to_infer: dict[tuple[str, str], syntax.Derive | syntax.Assume] = {}
    for target, chosen in targets:
        own = units[target.name]
        if target.loaded:
            own.update((name, parameter.unit) for name, parameter in target.loaded.parameters.items())
        for name in chosen:
            source = resolved[target.name].unit_source(name)
            if isinstance(source, syntax.Assume) and name in own:
                own[name] = checked_unit(own[name] or "", source.name.at, diagnostics)
            elif isinstance(source, syntax.Measure) or (isinstance(source, syntax.Derive) and source.unit):
                own[name] = checked_unit(source.unit.text, source.unit.at, diagnostics) if source.unit else ""
            else:
                own[name] = None
                to_infer[target.name, name] = source
    # Whether a time can stand for cycles depends on the clock, so that goes first.
    graph = {
        (owner, name): [(read.target or owner, read.name) for read in names_in(to_infer[owner, name].value)]
        for owner, name in sorted(to_infer, key=lambda key: key[1] != "clock")
    }
    for owner, name in dependencies_first(graph)[0]:
        units[owner][name] = resolved[owner].inferred_unit(to_infer[owner, name])
    return resolved


def is_time_for_cycles(given: Typed, wanted: str) -> bool:
    return convertible(given.unit, "ns") and convertible(wanted, "cycles")


def in_cycles(time: Typed, clock: Typed | None, value: Value, scope: Scope) -> Typed | None:
    if clock is None:
        message = f"'{value}' is a time, and there is no clock to count it in cycles; assume a clock too"
        scope.diagnostics.missing(start_of(value), message, "clock")
        return None
    return apply("*", time, clock)
