"""Decides which targets each top-level line applies to, and in what order the targets come."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from calib.core.checked_spec import Target
from calib.core.protocols.language import Catalogue
from calib.core.signature import MethodSignature
from calib.spec import syntax
from calib.spec.diagnostics import Diagnostics
from calib.spec.gather import Level
from calib.spec.lines import Line
from calib.spec.ordering import cycle_text, dependencies_first
from calib.spec.syntax import Name, word_of


class Draft(NamedTuple):
    """A target that has no definitions, checks or emits yet, and the lines that will give them."""

    target: Target
    lines: tuple[Line, ...]


def place_lines(
    top: Level, blocks: Sequence[tuple[Target, Level]], catalogue: Catalogue, diagnostics: Diagnostics
) -> list[Draft]:
    """The targets, each after those that it reads, with all their lines in written order."""
    # Only these kinds' methods are loaded, which keeps `calib check` quick.
    measured = {target.kind for target, _ in blocks if not target.loaded}
    formulas = catalogue.formula_arguments(measured)
    top_level = top.lines(formulas)
    drafts = [
        Draft(target, _own_lines(target, block.lines(formulas), diagnostics)) for target, block in blocks
    ]
    kinds = _Kinds(top_level, drafts, catalogue)
    offered = [(draft.target, kinds.offered_to(draft)) for draft in drafts]
    somewhere = {name for target, lines in offered for name in _providers(target, lines)}
    lacking = {target.name: _misfits(target, lines, somewhere) for target, lines in offered}
    placed = {
        target.name: Draft(target, tuple(line for line in lines if line not in lacking[target.name]))
        for target, lines in offered
    }
    _report_unplaced(top_level, [*placed.values()], lacking, diagnostics)
    order, cycles = _target_order([*placed.values()])
    for cycle in cycles:
        message = f"targets read each other's values: {cycle_text(cycle)}; one has to be built first"
        diagnostics.error(placed[cycle[0]].target.position, message)
    return [placed[name] for name in order]


def _own_lines(target: Target, lines: Iterable[Line], diagnostics: Diagnostics) -> tuple[Line, ...]:
    """The lines of a target's block, less those that cannot be there."""
    kept = []
    for line in lines:
        origin = line.origin
        if origin.kind and (target.loaded or origin.kind != target.kind):
            what = "loaded from a file" if target.loaded else f"a {target.kind} target"
            diagnostics.error(
                origin.used_at, f"this is a {origin.kind} library, and '{target.name}' is {what}"
            )
            diagnostics.incomplete = True
        elif target.loaded and isinstance(line.statement, syntax.Measure | syntax.Amend):
            message = f"'{target.name}' is loaded from a file, so nothing can be measured or amended in it"
            diagnostics.error(line.statement.at, message)
            diagnostics.doubt([line.statement.name.text])
        else:
            kept.append(line)
    return tuple(kept)


class _Kinds:
    """Offers a top-level line to the targets of the kinds that it could be meant for."""

    def __init__(self, top_level: Sequence[Line], drafts: Sequence[Draft], catalogue: Catalogue) -> None:
        self._top_level = top_level
        self._catalogue = catalogue
        self._present = {draft.target.kind for draft in drafts}
        self._turn = {name: turn for turn, name in enumerate(_target_order(drafts)[0])}
        self._meant_for = {line: self._kinds_of(line) for line in top_level}
        self._vocabulary = {kind: self._names_of(kind, drafts) for kind in self._present}
        self._with_emitters = {emitter.kind for emitter in catalogue.emitters}

    def offered_to(self, draft: Draft) -> list[Line]:
        # A file that is used twice gives the same statements twice.
        lines = {id(line.statement): line for line in draft.lines}
        lines.update(
            (id(line.statement), line) for line in self._top_level if self._suits(line, draft.target)
        )
        return sorted(lines.values(), key=lambda line: line.order)

    def _suits(self, line: Line, target: Target) -> bool:
        statement = line.statement
        if target.loaded and (line.origin.kind or isinstance(statement, syntax.Measure | syntax.Amend)):
            return False
        if target.kind not in self._meant_for[line]:
            return False
        if isinstance(statement, syntax.Assume) and not line.origin.kind:
            users = [kind for kind, names in self._vocabulary.items() if statement.name.text in names]
            if users and target.kind not in users and target.kind in self._with_emitters:
                return False
        named = {name.target for name in line.needs if name.target and name.target in self._turn}
        if not named:
            return True
        # Of the targets that a line names, only the last to be built has all their values.
        only_named = isinstance(statement, syntax.Check) and all(name.target for name in line.needs)
        if only_named or target.name in named:
            return target.name == max(named, key=self._turn.__getitem__)
        return True

    def _kinds_of(self, line: Line) -> set[str]:
        """A line that is wrong for every kind goes to them all, to be reported there."""
        statement = line.statement
        if line.origin.kind:
            return {line.origin.kind}
        kinds: set[str] = set()
        if isinstance(statement, syntax.Emit):
            kinds = {held.kind for held in self._catalogue.emitters if held.name == statement.call.name.text}
        elif isinstance(statement, syntax.Measure) and (call := statement.method):
            found = (self._catalogue.methods(kind).get(call.name.text) for kind in self._present)
            methods = [*filter(None, found)]
            kinds = {method.kind for method in [held for held in methods if _takes(held, call)] or methods}
        return kinds & self._present or self._present

    def _names_of(self, kind: str, drafts: Iterable[Draft]) -> set[str]:
        """The names that mean something to targets of this kind."""
        names = set(self._catalogue.emitted_units(kind))
        lines = [
            line
            for line in self._top_level
            if kind in self._meant_for[line]
            and (line.origin.kind or isinstance(line.statement, syntax.Measure | syntax.Emit))
        ]
        for draft in drafts:
            if draft.target.kind == kind:
                lines += draft.lines
                names.update(draft.target.loaded.parameters if draft.target.loaded else ())
        names.update(line.defines for line in lines if line.defines)
        return names | {name.name for line in lines for name in line.reads}


def _takes(method: MethodSignature, call: syntax.Call) -> bool:
    choices = {argument.name: argument.choices for argument in method.arguments}
    return all(
        key and key.text in choices and (not choices[key.text] or word_of(value) in choices[key.text])
        for key, value in call.arguments
    )


def _providers(target: Target, lines: Iterable[Line]) -> Counter[str]:
    providers = Counter(line.defines for line in lines if line.defines)
    providers.update(list(target.loaded.parameters) if target.loaded else [])
    return providers


def _misfits(target: Target, lines: Sequence[Line], somewhere: set[str]) -> dict[Line, Name]:
    """The top-level lines that need a name which another target has and this one lacks.

    A line that needs a name which no target has is kept, so that the name is reported as unknown.
    """
    providers = _providers(target, lines)
    readers: dict[str, list[tuple[Line, Name]]] = defaultdict(list)
    for line in lines:
        statement, names = line.statement, line.reads
        if isinstance(statement, syntax.Amend):
            names = (Name(None, *statement.name), *names)
        if not line.origin.in_block and not isinstance(statement, syntax.Emit):
            for name in names:
                if name.target is None and name.name in somewhere:
                    readers[name.name].append((line, name))
    misfits: dict[Line, Name] = {}
    absent = [name for name in readers if not providers[name]]
    for missing in absent:
        for line, name in readers[missing]:
            if line not in misfits:
                misfits[line] = name
                if line.defines:
                    providers[line.defines] -= 1
                    if not providers[line.defines]:
                        absent.append(line.defines)
    return misfits


def _report_unplaced(
    top_level: Sequence[Line],
    placed: Sequence[Draft],
    lacking: dict[str, dict[Line, Name]],
    diagnostics: Diagnostics,
) -> None:
    kinds_taking: dict[int, set[str]] = defaultdict(set)
    for draft in placed:
        for line in draft.lines:
            kinds_taking[id(line.statement)].add(draft.target.kind)
    measured_kinds = {draft.target.kind for draft in placed if not draft.target.loaded}
    # When a line fits no target, nor do the lines that read it. Only the first gets a message.
    lost = {
        line.defines for held in lacking.values() for line in held if not kinds_taking[id(line.statement)]
    }
    reported = False
    for line in sorted(top_level, key=lambda line: any(name.name in lost for name in line.reads)):
        statement, origin, taking = line.statement, line.origin, kinds_taking[id(line.statement)]
        misfits = [(draft.target, name) for draft in placed if (name := lacking[draft.target.name].get(line))]
        if origin.kind and origin.kind not in measured_kinds:
            diagnostics.warn(
                origin.used_at, f"this library does nothing here: no {origin.kind} target is measured"
            )
        elif not taking and not misfits:
            diagnostics.warn(statement.at, "this line fits no target: nothing is measured in a loaded one")
        elif not taking and not (reported and any(name.name in lost for _, name in misfits)):
            reasons = ", ".join(f"'{target.name}' has no '{name}'" for target, name in misfits[:4])
            diagnostics.missing(statement.at, f"this line fits no target: {reasons}", "")
            reported = True
        for target, name in misfits:
            if target.kind not in taking or target.loaded or isinstance(statement, syntax.Amend):
                continue
            if isinstance(statement, syntax.Measure):
                diagnostics.missing(name.at, f"unknown name '{name}' in target '{target.name}'", name.name)
            else:
                diagnostics.warn(statement.at, f"left out of target '{target.name}', which has no '{name}'")


def _target_order(drafts: Sequence[Draft]) -> tuple[list[str], list[list[str]]]:
    """A range or a known value orders two targets only where that makes no cycle."""
    needs, reads = {}, {}
    for target, lines in drafts:
        needs[target.name] = _others_in(target, (name for line in lines for name in line.needs))
        reads[target.name] = _others_in(target, (name for line in lines for name in line.reads))
    order, cycles = dependencies_first(reads)
    return dependencies_first(needs) if cycles else (order, cycles)


def _others_in(target: Target, names: Iterable[Name]) -> list[str]:
    return [name.target for name in names if name.target and name.target != target.name]
