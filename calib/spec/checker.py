"""Checks a spec, from its file to its targets."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from calib.core.checked_spec import Assume, Check, Definition, Derive, Spec, Target
from calib.core.position import Position
from calib.core.signature import Catalogue
from calib.spec import arguments, limits, syntax
from calib.spec.agent import check_agent, check_descriptions
from calib.spec.diagnostics import Diagnostics
from calib.spec.emits import check_emits
from calib.spec.expressions import Scope, constant
from calib.spec.gather import gather
from calib.spec.headers import Draft, check_headers
from calib.spec.limits import PastLimit
from calib.spec.lines import Line, Origin
from calib.spec.measures import MeasureChecker
from calib.spec.ordering import cycle_text, dependencies_first
from calib.spec.overriding import Chosen, choose_definitions
from calib.spec.parameters import Parameters, resolve_units
from calib.spec.placement import place_lines
from calib.spec.unused import warn_of_unused
from calib.spec.values import Value, start_of

LIBRARIES = Path(__file__).with_name("libraries")


def load_spec(path: Path, catalogue: Catalogue, libraries: Path = LIBRARIES) -> Spec:
    """Raises SpecErrors with all that is wrong in the spec, or BadInput if its file cannot be read."""
    diagnostics = Diagnostics()
    try:
        gathered = gather(path, catalogue, libraries, diagnostics)
    except PastLimit as limit:
        diagnostics.error(limit.at, limit.message)
        raise diagnostics.failure() from None
    drafts = check_headers(gathered.blocks, catalogue, diagnostics)
    if not drafts:
        if not diagnostics.incomplete:
            message = "the spec has no target; add one, such as 'target host = cpu()'"
            diagnostics.error(Position(str(path), 1, 1), message)
        raise diagnostics.failure()
    drafts = place_lines(gathered.top_level, drafts, catalogue, diagnostics)
    _limit_work(drafts, diagnostics)
    chosen = [(draft.target, choose_definitions(draft.lines, diagnostics)) for draft in drafts]
    resolved = resolve_units(chosen, catalogue, diagnostics)
    targets = tuple(_target(draft, resolved[draft.target.name], catalogue) for draft in drafts)
    agent = check_agent(gathered.agents, diagnostics)
    check_descriptions(targets, diagnostics)
    if diagnostics.failed:
        raise diagnostics.failure()
    warn_of_unused(drafts, targets, resolved, diagnostics)
    return Spec(
        path, gathered.digest, targets, diagnostics.warnings(), agent, diagnostics.warnings(public=True)
    )


def _limit_work(drafts: Sequence[Draft], diagnostics: Diagnostics) -> None:
    """These lines are quick to check, but each is a folder of files or a benchmark to the build."""

    def limit(kind: type, among: Sequence[Draft], most: int, message: str) -> None:
        lines = [line for draft in among for line in draft.lines if isinstance(line.statement, kind)]
        if len(lines) > most:
            diagnostics.error(lines[most].statement.at, message.format(f"{most:,}", f"{len(lines):,}"))
            raise diagnostics.failure()

    for draft in drafts:
        has = f", and '{draft.target.name}' has {{}}"
        limit(syntax.Emit, [draft], limits.EMITS_OF_A_TARGET, "a target may have {} emits" + has)
        limit(syntax.Measure, [draft], limits.MEASURES_OF_A_TARGET, "a target may have {} measures" + has)
    message = "a spec may have {} emits, counting each once for every target, and this has {}"
    limit(syntax.Emit, drafts, limits.EMITS, message)


def _target(draft: Draft, parameters: Parameters, catalogue: Catalogue) -> Target:
    scope, kind = parameters.scope, draft.target.kind
    amends = _amends(draft.lines, parameters)
    measures = MeasureChecker(scope, kind, catalogue)
    definitions: dict[str, Definition] = {}
    for name, chosen in parameters.chosen.items():
        statement, origin = chosen.statement, chosen.line.origin
        if isinstance(statement, syntax.Measure):
            definitions[name] = measures.check(statement, origin, amends[name])
        elif definition := _stated(statement, origin, parameters):
            definitions[name] = definition
    checks = [
        _check(line.statement, line.origin, scope)
        for line in draft.lines
        if isinstance(line.statement, syntax.Check)
    ]
    emits = [line.statement for line in draft.lines if isinstance(line.statement, syntax.Emit)]
    defined_at = {name: chosen.statement.name.at for name, chosen in parameters.chosen.items()}
    return replace(
        draft.target,
        definitions=_in_order(definitions, parameters.chosen, scope),
        checks=tuple(filter(None, checks)),
        emits=check_emits(emits, scope, kind, catalogue, defined_at),
    )


def _amends(lines: Iterable[Line], parameters: Parameters) -> dict[str, list[tuple[syntax.Amend, Origin]]]:
    amends: dict[str, list[tuple[syntax.Amend, Origin]]] = defaultdict(list)
    diagnostics = parameters.scope.diagnostics
    for line in lines:
        if isinstance(line.statement, syntax.Amend):
            name = line.statement.name
            chosen = parameters.chosen.get(name.text)
            if chosen is None:
                diagnostics.missing(
                    name.at, f"there is no measure '{name}' to amend", name.text, parameters.chosen
                )
            elif not isinstance(parameters.unit_source(name.text), syntax.Measure):
                diagnostics.error(name.at, f"'{name}' is not measured, so it cannot be amended; use a check")
            amends[name.text].append((line.statement, line.origin))
    return amends


def _stated(
    statement: syntax.Derive | syntax.Assume, origin: Origin, parameters: Parameters
) -> Definition | None:
    name, scope = statement.name.text, parameters.scope
    formula, unit = parameters.formula(statement), scope.units[name] or ""
    if isinstance(statement, syntax.Derive):
        return Derive(name, unit, formula, origin.shipped, statement.at) if formula else None
    source = arguments.string(statement.source, "the source", scope.diagnostics) if statement.source else ""
    return Assume(name, unit, formula, source or "", statement.at) if formula else None


def _check(statement: syntax.Check, origin: Origin, scope: Scope) -> Check | None:
    left, right = scope.typed(statement.left), scope.typed(statement.right)
    tolerance = _tolerance(statement.tolerance, scope) if statement.tolerance else 0.0
    if left is None or right is None:
        return None
    unit, giver = (right.unit, statement.right) if left.bare else (left.unit, statement.left)
    left_formula = scope.finish(scope.fit(left, statement.left, unit, f"'{giver}'"), statement.left)
    right_formula = scope.finish(scope.fit(right, statement.right, unit, f"'{giver}'"), statement.right)
    if left_formula is None or right_formula is None:
        return None
    text = f"{statement.left} {statement.comparison} {statement.right}"
    if statement.tolerance:
        text += f" within {statement.tolerance}"
    return Check(
        text, left_formula, statement.comparison, right_formula, tolerance, unit, origin.shipped, statement.at
    )


def _tolerance(value: Value, scope: Scope) -> float:
    typed = scope.typed(value)
    if typed is None:
        return 0.0
    fraction = constant(scope.finish(typed.to(""), value)) if typed.unit in ("%", "percent") else None
    if fraction is None or fraction < 0:
        scope.diagnostics.error(start_of(value), "a check's tolerance is a percentage, as in 'within 5%'")
    return fraction or 0.0


def _in_order(
    definitions: Mapping[str, Definition], chosen: Mapping[str, Chosen], scope: Scope
) -> dict[str, Definition]:
    """Reads are taken from the text too, since the formulas in a cycle may not have compiled."""
    graph: dict[str, Sequence[str]] = {}
    for name, held in chosen.items():
        reads = {read.name for read in held.line.needs if read.target in (None, scope.target)}
        if name in definitions:
            reads.update(read.name for read in definitions[name].reads if read.target is None)
        graph[name] = sorted(reads & chosen.keys(), key=lambda read: chosen[read].line.order)
    order, cycles = dependencies_first(graph)
    for cycle in cycles:
        at = chosen[cycle[0]].statement.name.at
        scope.diagnostics.error(at, f"'{cycle[0]}' depends on itself in a cycle: {cycle_text(cycle)}")
    return {name: definitions[name] for name in order if name in definitions}
