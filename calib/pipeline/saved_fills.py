"""Fills outside a build: the brief for one, its place in a pack, and its entry in isa/."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from calib.agent.adoption import cpu_entry, gpu_entry
from calib.agent.answers import Refused
from calib.agent.brief import brief_text, fault_text
from calib.agent.knowledge import knowledge_for
from calib.agent.question import Question, question_for
from calib.agent.store import Fill, Store
from calib.agent.vetting import vetted
from calib.backends.cpu.host import describe_absent, host_arch
from calib.backends.cuda.architecture import Chip, chip_of
from calib.backends.cuda.methods.instruction import filled_form
from calib.backends.cuda.planning import request_for
from calib.core.checked_spec import Measure, Spec, Target
from calib.core.errors import BadInput, CalibError
from calib.core.fill import DESCRIBE, FILL
from calib.core.names import did_you_mean
from calib.pipeline.filling import fill_argument
from calib.pipeline.gpu.opening import card_for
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
        fault = fault_text(held, evidence_beside(built, out / target.name).get(held.attempts[-1].listing, ""))
    return brief_text(question, knowledge_for(question, Store(spec.path), spec.agent), earlier, fault)


def with_saved_fills(spec: Spec, names: Sequence[str]) -> Spec:
    """Each described measure of those targets, or of all, gets its fill as an argument, after vetting."""

    def filled(target: Target, measure: Measure) -> Measure:
        question = _question(target, measure)
        fill = _saved(spec, question) if question else None
        return (
            replace(measure, arguments={**measure.arguments, FILL: fill_argument(fill.holes)})
            if fill
            else measure
        )

    def with_fills(target: Target) -> Target:
        measures = [each for each in target.definitions.values() if isinstance(each, Measure)]
        described = {each.name: filled(target, each) for each in measures if DESCRIBE in each.arguments}
        return replace(target, definitions={**target.definitions, **described})

    return replace(
        spec,
        targets=tuple(with_fills(each) if each.name in names or not names else each for each in spec.targets),
    )


def entry_for(spec: Spec, target: Target, question: Question) -> tuple[dict[str, Any], Fill]:
    if question.template not in ("cpu_instruction", "gpu_instruction", "gpu_matrix"):
        raise BadInput("isa/ has no entries for a memory method's accesses", "keep the fill beside the spec")
    fill = _saved(spec, question)
    if fill is None or not fill.passed:
        raise BadInput(f"{question.name} has no accepted fill", "build the spec first")
    if question.is_cpu:
        if fill.passed != "all":  # only a run shows that it computes what it says
            raise BadInput(
                f"the fill of {question.name} has not given a value yet", "build it on a CPU that has it"
            )
        return cpu_entry(fill.holes, question.machine.arch), fill
    chip = _chip(target)
    return gpu_entry(filled_form(request_for({}, chip), fill.holes), chip.table), fill


def _saved(spec: Spec, question: Question) -> Fill | None:
    store = Store(spec.path)
    try:
        fill = store.read(question)
        return replace(fill, holes=vetted(fill.holes, question)) if fill and fill.answers(question) else None
    except Refused as why:
        raise CalibError(f"{store.path(question)}: {why.cause}", why.remedy) from why


def _chip(target: Target) -> Chip:
    return chip_of(target, card_for(target, needed=False))


def _question(target: Target, measure: Measure) -> Question | None:
    if target.kind == "cpu":
        return question_for(measure, "cpu", describe_absent(str(target.options.get("arch", host_arch()))))
    chip = _chip(target)
    return question_for(measure, target.kind, chip.machine, chip.table)
