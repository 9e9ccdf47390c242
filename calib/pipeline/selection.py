"""Which parameters of which targets a build takes on."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from calib.core.checked_spec import Measure, Spec, Target
from calib.core.errors import BadInput
from calib.core.names import did_you_mean


def select(spec: Spec, targets: Sequence[str], only: Sequence[str]) -> dict[str, frozenset[str]]:
    """The matches and all that they depend on. A target that is not needed at all is left out."""
    by_name = {target.name: target for target in spec.targets}
    for name in targets:
        if name not in by_name:
            raise BadInput(
                f"the spec has no target '{name}'",
                did_you_mean(name, by_name) or f"it has {', '.join(by_name)}",
            )
    asked = [target for target in spec.targets if not targets or target.name in targets]
    every = [(target.name, name) for target in asked for name in _names(target)]
    for pattern in only:
        if not any(fnmatchcase(name, pattern) for _, name in every):
            raise BadInput(
                f"--only {pattern} matches no parameter", did_you_mean(pattern, (n for _, n in every))
            )

    pending = [
        (target, name) for target, name in every if not only or any(fnmatchcase(name, p) for p in only)
    ]
    for target in () if only else asked:
        what_ifs = [formula for emit in target.emits for formula in emit.what_ifs.values()]
        reads = [read for check in target.checks for read in check.reads]
        reads += [read for formula in what_ifs for read in formula.reads]
        pending += [(read.target or target.name, read.name) for read in reads]
    selected: dict[str, set[str]] = {target.name: set() for target in asked}
    while pending:
        owner, name = pending.pop()
        if name not in selected.setdefault(owner, set()):
            selected[owner].add(name)
            definition = by_name[owner].definitions.get(name)
            pending += [
                (read.target or owner, read.name) for read in (definition.reads if definition else ())
            ]
            # Without its bounds, memory's latency could pass for the L3's.
            pending += (
                [(owner, each) for each in definition.bounded_by] if isinstance(definition, Measure) else []
            )
    return {owner: frozenset(names) for owner, names in selected.items()}


def targets_read(targets: Sequence[Target]) -> set[str]:
    """Those whose values these name."""
    readers = [each for target in targets for each in (*target.definitions.values(), *target.checks)]
    formulas = [each for target in targets for emit in target.emits for each in emit.what_ifs.values()]
    return {read.target for each in (*readers, *formulas) for read in each.reads if read.target}


def _names(target: Target) -> list[str]:
    return [*target.definitions, *(target.loaded.parameters if target.loaded else ())]
