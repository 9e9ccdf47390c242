"""Fills outside a build: the brief for one, its place in a pack, and its entry in isa/."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from calib.agent.answers import Refused, vetted
from calib.agent.brief import brief_text, fault_text
from calib.agent.knowledge import knowledge_for
from calib.agent.question import question_for
from calib.agent.store import Fill, Store
from calib.core.checked_spec import Measure, Spec, Target
from calib.core.errors import BadInput, CalibError
from calib.core.fill import DESCRIBE, FILL
from calib.core.names import did_you_mean
from calib.core.protocols.fills import Question, TableEntry, templates_of
from calib.pipeline.filling import fill_argument
from calib.pipeline.publish import earlier_calibration, evidence_beside


def find_question(spec: Spec, name: str) -> tuple[Target, Question]:
    """`name` may be TARGET.NAME, and must be where targets of two architectures have it."""
    owner, _, own = name.rpartition(".")
    targets = [each for each in spec.targets if owner in ("", each.name)]
    measures = [(each, held) for each in targets if isinstance(held := each.definitions.get(own), Measure)]
    if not measures:
        names = [f"{each.name}.{n}" if owner else n for each in spec.targets for n in each.definitions]
        raise BadInput(f"{spec.path} has no measure '{name}'", did_you_mean(name, names))
    asked = [(target, question) for target, measure in measures if (question := _question(target, measure))]
    if not asked:
        raise BadInput(
            f"{measures[0][1].position}: '{own}' has no holes to fill", "give its method a `describe`"
        )
    if len({(each.machine.arch, each.description) for _, each in asked}) > 1:
        raise BadInput(f"several targets have '{own}'", f"name one, as in {asked[0][0].name}.{own}")
    return asked[0]


def brief_for(spec: Spec, target: Target, question: Question, out: Path) -> str:
    """With what the last build in `out` found wrong, if anything."""
    built = earlier_calibration(out / target.name)
    held = (
        built.parameters.get(question.name) if built and built.target.arch == question.machine.arch else None
    )
    earlier, fault = (held.fill.holes, held.fill.fault) if held and held.fill else (None, "")
    if built and held and held.status == "rejected" and not held.fill and held.attempts:
        listing = evidence_beside(built, out / target.name).get(held.attempts[-1].listing, "")
        fault = fault_text(held, listing, target.kind)
    return brief_text(question, knowledge_for(question, Store(spec.path), spec.agent), earlier, fault)


def with_saved_fills(spec: Spec, names: Sequence[str]) -> Spec:
    """Each described measure of those targets, or of all, gets its fill as an argument, after vetting."""

    def with_fills(target: Target) -> Target:
        definitions = dict(target.definitions)
        for name, held in definitions.items():
            if isinstance(held, Measure) and DESCRIBE in held.arguments:
                question = _question(target, held)
                if question and (fill := _saved(spec, question)):
                    definitions[name] = replace(
                        held, arguments={**held.arguments, FILL: fill_argument(fill.holes)}
                    )
        return replace(target, definitions=definitions)

    targets = (with_fills(each) if each.name in names or not names else each for each in spec.targets)
    return replace(spec, targets=tuple(targets))


def entry_for(spec: Spec, target: Target, question: Question) -> tuple[TableEntry, Fill]:
    if question.method in ("chase", "bandwidth"):
        raise BadInput("isa/ has no entries for a memory method's accesses", "keep the fill beside the spec")
    fill = _saved(spec, question)
    if fill is None or not fill.passed:
        raise BadInput(f"{question.name} has no accepted fill", "build the spec first")
    return templates_of(target.kind).table_entry(fill.holes, question, target, fill.passed == "all"), fill


def _saved(spec: Spec, question: Question) -> Fill | None:
    store = Store(spec.path)
    try:
        fill = store.read(question)
        return replace(fill, holes=vetted(fill.holes, question)) if fill and fill.answers(question) else None
    except Refused as why:
        raise CalibError(f"{store.path(question)}: {why.cause}", why.remedy) from why


def _question(target: Target, measure: Measure) -> Question | None:
    return question_for(measure, target.kind, *templates_of(target.kind).machine_for(target))
