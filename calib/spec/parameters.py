"""Works out the unit of every parameter, and the formulas of `derive` and `assume`."""

from collections.abc import Sequence

from calib.core.checked_spec import Assume, Derive, Target
from calib.core.formula import Formula
from calib.core.protocols.language import Catalogue
from calib.core.units import convertible
from calib.spec import arguments, syntax
from calib.spec.diagnostics import Diagnostics
from calib.spec.expressions import (
    Scope,
    Typed,
    UnitsByTarget,
    apply,
    checked_unit,
    constant,
    is_time_for_cycles,
)
from calib.spec.lines import Line
from calib.spec.ordering import dependencies_first
from calib.spec.overriding import choose_definitions
from calib.spec.syntax import Value, names_in, start_of


class Parameters(Scope):
    """One target's lines, and the definition that is `chosen` for each of its names."""

    def __init__(
        self,
        target: Target,
        lines: Sequence[Line],
        catalogue: Catalogue,
        units: UnitsByTarget,
        diagnostics: Diagnostics,
    ) -> None:
        super().__init__(target, units, diagnostics)
        self.lines = lines
        self.catalogue = catalogue
        self.chosen = choose_definitions(lines, diagnostics)
        self.emitted_units = catalogue.emitted_units(target.kind)

    def stated(self, statement: syntax.Derive | syntax.Assume, shipped: bool) -> Derive | Assume | None:
        name, value = statement.name.text, statement.value
        unit, typed = self.units[name], self._as_written(statement)
        if isinstance(statement, syntax.Assume) and name in self.emitted_units:
            formula = self.for_emitter(name, typed, value, unit, self.clock())
        else:
            formula = self.fitted(typed, value, unit, f"'{name}'")
        if isinstance(statement, syntax.Derive):
            return Derive(name, unit or "", formula, shipped, statement.at) if formula else None
        source = (
            arguments.string(statement.source, "the source", self.diagnostics) if statement.source else ""
        )
        return Assume(name, unit or "", formula, source or "", statement.at) if formula else None

    def for_emitter(
        self, name: str, typed: Typed | None, value: Value, unit: str | None, clock: Typed | None
    ) -> Formula | None:
        """A value that an emitter reads. Where it wants cycles, a time is counted in those of `clock`."""
        if typed and unit and is_time_for_cycles(typed.unit, unit):
            if clock is None:
                message = (
                    f"'{value}' is a time, and there is no clock to count it in cycles; assume a clock too"
                )
                self.diagnostics.missing(start_of(value), message, "clock")
                return None
            typed = apply("*", typed, clock)
        formula = self.fitted(typed, value, unit, f"'{name}'")
        if (constant(formula) or 0) < 0:
            self.diagnostics.error(start_of(value), f"'{name}' cannot be negative")
        return formula

    def inferred_unit(self, statement: syntax.Derive | syntax.Assume) -> str | None:
        typed = self._as_written(statement)
        if typed is None:
            return None
        wanted = self.emitted_units.get(statement.name.text)
        if wanted is None or isinstance(statement, syntax.Derive):
            return typed.unit
        as_cycles = is_time_for_cycles(typed.unit, wanted) and self.clock()
        return wanted if as_cycles or typed.is_zero or convertible(typed.unit, wanted) else typed.unit

    def _as_written(self, statement: syntax.Derive | syntax.Assume) -> Typed | None:
        typed = self.typed(statement.value)
        if statement.unit is None:
            return typed
        unit = checked_unit(statement.unit.text, statement.unit.at, self.diagnostics)
        if typed and unit is not None:
            typed = typed.read_as(unit)
        return self.fit(typed, statement.value, unit, f"'{statement.name}'")


def resolve_units(
    targets: Sequence[tuple[Target, Sequence[Line]]], catalogue: Catalogue, diagnostics: Diagnostics
) -> list[Parameters]:
    """Declared units come first. The others follow from their formulas, in the order that those need."""
    units: UnitsByTarget = {target.name: {} for target, _ in targets}
    scopes = {
        target.name: Parameters(target, lines, catalogue, units, diagnostics) for target, lines in targets
    }
    to_infer: dict[tuple[str, str], syntax.Derive | syntax.Assume] = {}
    for owner, scope in scopes.items():
        own = units[owner]
        if scope.target.loaded:
            own.update((name, parameter.unit) for name, parameter in scope.target.loaded.parameters.items())
        for name, chosen in scope.chosen.items():
            source = chosen.replaces or chosen.statement
            if isinstance(source, syntax.Assume) and name in own:
                own[name] = checked_unit(own[name] or "", source.name.at, diagnostics)
            elif isinstance(source, syntax.Measure) or (isinstance(source, syntax.Derive) and source.unit):
                own[name] = checked_unit(source.unit.text, source.unit.at, diagnostics) if source.unit else ""
            else:
                own[name] = None
                to_infer[owner, name] = source
    # Whether a time can stand for cycles depends on the clock, so that goes first.
    graph = {
        (owner, name): [(read.target or owner, read.name) for read in names_in(to_infer[owner, name].value)]
        for owner, name in sorted(to_infer, key=lambda key: key[1] != "clock")
    }
    for owner, name in dependencies_first(graph)[0]:
        units[owner][name] = scopes[owner].inferred_unit(to_infer[owner, name])
    return list(scopes.values())
