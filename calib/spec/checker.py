"""Checks a spec, from its file to its targets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from calib.core.checked_spec import Check, Definition, Spec, Target
from calib.core.position import Position
from calib.core.protocols.language import Catalogue
from calib.spec import limits, syntax
from calib.spec.agent import check_agent, check_descriptions
from calib.spec.diagnostics import Diagnostics
from calib.spec.emits import check_emits
from calib.spec.expressions import Scope, constant
from calib.spec.gather import Gathered
from calib.spec.headers import check_headers
from calib.spec.lines import Origin
from calib.spec.measures import check_measure
from calib.spec.ordering import cycle_text, dependencies_first
from calib.spec.parameters import Parameters, resolve_units
from calib.spec.placement import Draft, place_lines
from calib.spec.syntax import Value, start_of
from calib.spec.unused import warn_of_unused


def load_spec(path: Path, catalogue: Catalogue) -> Spec:
    """Raises SpecErrors with all that is wrong in the spec, or BadInput if its file cannot be read."""
    diagnostics = Diagnostics()
    try:
        gathered = Gathered(path, catalogue, diagnostics)
        headers = check_headers(gathered, catalogue, diagnostics)
        if not headers:
            if not diagnostics.incomplete:
                example = f"target host = {next(iter(catalogue.kinds))}()"
                diagnostics.error(
                    Position(str(path), 1, 1), f"the spec has no target; add one, such as '{example}'"
                )
            raise diagnostics.failure()
        drafts = place_lines(gathered.top, headers, catalogue, diagnostics)
        _limit_work(drafts)
    except limits.PastLimit as limit:
        diagnostics.error(*limit.args)
        raise diagnostics.failure() from None
    scopes = resolve_units(drafts, catalogue, diagnostics)
    targets = tuple(map(_target, scopes))
    agent = check_agent(gathered.agents, diagnostics)
    check_descriptions(targets, diagnostics)
    if diagnostics.failed:
        raise diagnostics.failure()
    warn_of_unused(scopes, targets, diagnostics)
    return Spec(
        path, gathered.digest, targets, diagnostics.warnings(), agent, diagnostics.warnings(public=True)
    )


def _limit_work(drafts: Sequence[Draft]) -> None:
    """These lines are quick to check, but each is a folder of files or a benchmark to the build."""

    def limit(kind: type, among: Sequence[Draft], most: int, message: str) -> None:
        lines = [line for draft in among for line in draft.lines if isinstance(line.statement, kind)]
        if len(lines) > most:
            raise limits.PastLimit(lines[most].statement.at, message.format(f"{most:,}", f"{len(lines):,}"))

    for draft in drafts:
        has = f", and '{draft.target.name}' has {{}}"
        limit(syntax.Emit, [draft], limits.EMITS_OF_A_TARGET, "a target may have {} emits" + has)
        limit(syntax.Measure, [draft], limits.MEASURES_OF_A_TARGET, "a target may have {} measures" + has)
    message = "a spec may have {} emits, counting each once for every target, and this has {}"
    limit(syntax.Emit, drafts, limits.EMITS, message)


def _target(scope: Parameters) -> Target:
    amends = _amends(scope)
    definitions: dict[str, Definition] = {}
    for name, (statement, line, _) in scope.chosen.items():
        if isinstance(statement, syntax.Measure):
            definitions[name] = check_measure(statement, line.origin, amends[name], scope)
        elif definition := scope.stated(statement, line.origin.shipped):
            definitions[name] = definition
    checks = [
        _check(line.statement, line.origin, scope)
        for line in scope.lines
        if isinstance(line.statement, syntax.Check)
    ]
    ordered = _in_order(definitions, scope)
    return replace(
        scope.target, definitions=ordered, checks=tuple(filter(None, checks)), emits=check_emits(scope)
    )


def _amends(scope: Parameters) -> dict[str, list[tuple[syntax.Amend, Origin]]]:
    amends: dict[str, list[tuple[syntax.Amend, Origin]]] = defaultdict(list)
    diagnostics = scope.diagnostics
    for line in scope.lines:
        if isinstance(line.statement, syntax.Amend):
            name = line.statement.name
            if (chosen := scope.chosen.get(name.text)) is None:
                diagnostics.missing(
                    name.at, f"there is no measure '{name}' to amend", name.text, scope.chosen
                )
            elif not isinstance(chosen.replaces or chosen.statement, syntax.Measure):
                diagnostics.error(name.at, f"'{name}' is not measured, so it cannot be amended; use a check")
            amends[name.text].append((line.statement, line.origin))
    return amends


def _check(statement: syntax.Check, origin: Origin, scope: Scope) -> Check | None:
    at, left_value, comparison, right_value, within = statement
    left, right = scope.typed(left_value), scope.typed(right_value)
    tolerance = _tolerance(within, scope) if within else 0.0
    if left is None or right is None:
        return None
    unit, giver = (right.unit, right_value) if left.bare else (left.unit, left_value)
    left_formula = scope.fitted(left, left_value, unit, f"'{giver}'")
    right_formula = scope.fitted(right, right_value, unit, f"'{giver}'")
    if left_formula is None or right_formula is None:
        return None
    text = f"{left_value} {comparison} {right_value}" + (f" within {within}" if within else "")
    return Check(text, left_formula, comparison, right_formula, tolerance, unit, origin.shipped, at)


def _tolerance(value: Value, scope: Scope) -> float:
    typed = scope.typed(value)
    if typed is None:
        return 0.0
    fraction = constant(scope.fitted(typed, value, "", "a tolerance")) if typed.is_percentage else None
    if fraction is None or fraction < 0:
        scope.diagnostics.error(start_of(value), "a check's tolerance is a percentage, as in 'within 5%'")
    return fraction or 0.0


def _in_order(definitions: Mapping[str, Definition], scope: Parameters) -> dict[str, Definition]:
    """Reads are taken from the text too, since the formulas in a cycle may not have compiled."""
    chosen, graph = scope.chosen, {}
    for name, held in chosen.items():
        reads = {read.name for read in held.line.needs if read.target in (None, scope.target.name)}
        if name in definitions:
            reads.update(read.name for read in definitions[name].reads if read.target is None)
        graph[name] = sorted(reads & chosen.keys(), key=lambda read: chosen[read].line.order)
    order, cycles = dependencies_first(graph)
    for cycle in cycles:
        at = chosen[cycle[0]].statement.name.at
        scope.diagnostics.error(at, f"'{cycle[0]}' depends on itself in a cycle: {cycle_text(cycle)}")
    return {name: definitions[name] for name in order if name in definitions}
