"""Fills in a build: each is vetted, and then goes through the retry loop like any benchmark."""

import json
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from calib.agent.answers import Refused, json_object_in, schema_for_server, vetted
from calib.agent.brief import brief_text, fault_text
from calib.agent.knowledge import knowledge_for
from calib.agent.loop import ask_until_accepted
from calib.agent.model import Model, NoAnswer, Reply
from calib.agent.question import question_for
from calib.agent.store import UNNAMED, Fill, Store
from calib.core.calibration import Attempt, Parameter
from calib.core.checked_spec import Spec, Target
from calib.core.errors import BadInput, CalibError
from calib.core.fill import DESCRIBE, FILL, FillUsed, Holes, Passage, Spent
from calib.core.privacy import file_name, without_folders
from calib.core.protocols.fills import Question
from calib.core.trial import now
from calib.core.verdict import STAGES, Verdict
from calib.pipeline.cache import Result
from calib.pipeline.measuring import Measurer, Task


@dataclass(frozen=True)
class Judged:
    """There is a `fault` if the fill is to blame. Only a fill that was vetted has a `task`."""

    fill: Fill
    result: Result
    fault: str = ""
    task: Task | None = None


@dataclass
class Account:
    """What a target's fills cost. `unfilled` says, by name, why a measure had none to judge."""

    spent: Spent = field(default_factory=Spent)
    unfilled: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


class Filler:
    """Wraps a Measurer. It finds or asks for the fills that tasks need, and passes the other tasks on.

    A `recorded` run holds only the code that was packed, so no fill is asked for or replaced there.
    """

    def __init__(self, spec: Spec, target: Target, measurer: Measurer, model: str, recorded: bool) -> None:
        self.account = Account()
        self._spec, self._target, self._measurer, self._recorded = spec, target, measurer, recorded
        self._model = Model(model) if model and not recorded else None
        self._store = Store(spec.path)
        self._settled: dict[str, Judged] = {}
        self._reuse: dict[str, bool] = {}

    def result(self, task: Task, reuse: bool) -> Result | None:
        """None until the task is done."""
        self._reuse[task.key] = reuse
        if settled := self._settled.get(task.key):
            stands = settled.fault or not settled.task or self._measurer.result(settled.task, reuse)
            return settled.result if stands else None
        own = None if DESCRIBE in task.arguments else self._measurer.result(task, reuse)
        return None if own and self._can_replace(task, own) else own

    def cached(self, task: Task) -> Result | None:
        """For a measure that this build leaves out."""
        own = self._measurer.cache.result(task.key)
        if own and not _is_faulty(own):
            return own
        try:
            question = self._question(task)
            fill = self._store.read(question) if question else None
            if not (question and fill and fill.passed and fill.answers(question)):
                return own
            vetted(fill.holes, question)  # `expect code` may have changed
        except CalibError:
            return own
        candidate = self._with_fill(task, question, fill.holes)
        result = self._measurer.cache.result(candidate.key)
        return self._labelled(question, Judged(fill, result, task=candidate), []) if result else own

    def try_each(self, tasks: list[Task], waiting: int) -> None:
        plain = [
            task
            for task in tasks
            if DESCRIBE not in task.arguments and not self._measurer.result(task, self._reuse[task.key])
        ]
        if plain:
            self._measurer.try_each(plain, waiting)
            return
        for task in tasks:
            self._settled[task.key] = self._settle(task)

    def _question(self, task: Task) -> Question | None:
        return question_for(task.measure, self._target.kind, self._measurer.machine, self._measurer.table)

    def _can_replace(self, task: Task, own: Result) -> bool:
        wanted = self._spec.agent.library and not self._recorded and _is_faulty(own)
        # Other operands must not be sought until a published value is met.
        disagrees = (verdict := own.parameter.stages.get("consistency")) and verdict.failed
        question = self._question(task) if wanted and not disagrees else None
        return bool(question and (self._model or self._store.path(question).is_file()))

    def _settle(self, task: Task) -> Judged:
        question = self._question(task)
        assert question
        own = self._measurer.result(task, self._reuse[task.key]) if question.replaces else None
        saved, absence = self._saved(task, question)
        tries, stopped = [saved] if saved else [], None
        if self._model and (not saved or saved.fault):
            fault = saved.fault if saved else self._fault(own) if own else ""
            stopped = self._ask(self._model, task, question, tries, fault)
        if not tries:
            return self._without_fill(task, question, own, stopped or CalibError(absence))
        last = tries[-1]
        if not last.fault and last.result.parameter.status != "unsupported":
            last = replace(last, fill=self._keep(question, last, is_new=last is not saved))
        earlier = [*filter(None, [own]), *(each.result for each in tries[:-1])]
        result = self._labelled(question, last, earlier)
        if last.fault:
            self.account.notices += [f"{question.name}: {stopped.cause}"] if stopped else []
            reason = result.parameter.reason + (f" ({_in_short(stopped)})" if stopped else "")
            command = self._brief_command(question, self._spec.path.name)
            remedy = f"{command} shows what failed, and where to save another fill"
            result = replace(result, parameter=replace(result.parameter, reason=reason, remedy=remedy))
        return replace(last, result=result)

    def _saved(self, task: Task, question: Question) -> tuple[Judged | None, str]:
        """The saved fill's judgement, or else why there is none."""
        try:
            fill = self._store.read(question)
        except Refused as why:
            return self._refused(task, Fill(UNNAMED, {}), why), ""
        except BadInput as why:  # it may be a newer calib's, so nothing is written over it
            return replace(self._refused(task, Fill(UNNAMED, {}), why), fault=""), ""
        if fill is None:
            return None, "it has no fill, and no model is configured"
        if not fill.answers(question):
            return None, f"its fill was for {fill.describe!r}, and no model is configured"
        return self._judge(task, question, fill), ""

    def _ask(
        self, model: Model, task: Task, question: Question, tries: list[Judged], fault: str
    ) -> CalibError | None:
        """Adds to `tries`. Returns what stopped it early, if anything did."""
        passages = knowledge_for(question, self._store, self._spec.agent)

        def judge(reply: Reply) -> str:
            fill = Fill(f"the model {file_name(model.name)}", {}, passages=_cited(passages))
            try:
                if reply.problem:
                    raise Refused(reply.problem, "answer briefly, with the JSON object alone")
                tries.append(self._judge(task, question, replace(fill, holes=json_object_in(reply.text))))
            except Refused as why:
                tries.append(self._refused(task, fill, why))
            if fault := tries[-1].fault:
                self._measurer.progress.say(f"{question.name}: {fault.splitlines()[0][:160]!r}")
            return fault

        self._measurer.progress.say(f"asking {model.name} for {question.name}")
        brief = brief_text(question, passages, tries[0].fill.holes if tries else None, fault)
        asked = ask_until_accepted(model, schema_for_server(question), brief, judge, self._spec.agent)
        self.account.spent += asked.spent
        if asked.spent.tries:
            tries[-1] = replace(tries[-1], fill=replace(tries[-1].fill, spent=asked.spent))
        return asked.stopped

    def _judge(self, task: Task, question: Question, fill: Fill) -> Judged:
        try:
            fill = replace(fill, holes=vetted(fill.holes, question))
        except Refused as why:
            return self._refused(task, fill, why)
        candidate = self._with_fill(task, question, fill.holes)
        while (result := self._measurer.result(candidate, self._reuse[task.key])) is None:
            self._measurer.try_each([candidate], 0)
        parameter = result.parameter
        # A new fill may have invented the feature that this machine lacks.
        doubted = parameter.status == "unsupported" and not (
            fill.passed or question.vetting.machine_lacks(fill.holes, question)
        )
        if not parameter.stages and (parameter.status == "rejected" or doubted):
            return self._refused(task, fill, CalibError(parameter.reason, parameter.remedy))
        fault = self._fault(result) if _is_faulty(result) else ""
        return Judged(fill, replace(result, unfinished=False), fault, candidate)

    def _with_fill(self, task: Task, question: Question, holes: Holes) -> Task:
        measure = replace(task.measure, code="") if question.vetting.CHECKS_EXPECTED else task.measure
        return self._measurer.task(measure, {**task.arguments, FILL: fill_argument(holes)}, task.needed)

    def _refused(self, task: Task, fill: Fill, why: CalibError) -> Judged:
        stages = {stage: Verdict.skip("the code stage failed") for stage in STAGES}
        cause = without_folders(why.cause, self._store.folder)
        stages["code"] = Verdict.fail(cause, why.remedy)
        attempts = (Attempt("a fill that was not run", stages),)
        blank = Parameter("rejected", None, task.measure.unit, stages=stages, attempts=attempts)
        result = Result(replace(blank, reason=cause, remedy=why.remedy), {})
        return Judged(fill, result, self._fault(result))

    def _fault(self, result: Result) -> str:
        path = result.parameter.attempts[-1].listing if result.parameter.attempts else ""
        listing = self._measurer.cache.evidence(result.files[path]) if path else ""
        return fault_text(result.parameter, listing, self._target.kind)

    def _keep(self, question: Question, judged: Judged, is_new: bool) -> Fill:
        """Saves it. One that gave no value, as beside a busy neighbour, has passed only the code stage."""
        fill, parameter = judged.fill, judged.result.parameter
        proved = "code" in parameter.stages and not parameter.stages["code"].failed
        if not proved or fill.passed == "all" or (fill.passed and parameter.value is None):
            return fill
        if not (fill.passed or is_new):  # its author read `calib brief`
            fill = replace(fill, passages=_cited(knowledge_for(question, self._store, self._spec.agent)))
        fill = replace(fill, template=question.template, describe=question.description, date=now())
        fill = replace(fill, passed="code" if parameter.value is None else "all")
        try:
            kept = self._store.save(question, fill, keep_earlier=is_new)
        except OSError as error:
            self.account.notices.append(f"the fill of {question.name} is only in the result: {error}")
        else:
            self.account.notices += [f"the earlier fill of {question.name} is kept as {kept}"] * bool(kept)
        return fill

    def _labelled(self, question: Question, last: Judged, earlier: list[Result]) -> Result:
        fill, results = replace(last.fill, author=without_folders(last.fill.author)), [*earlier, last.result]
        was_vetted = last.task is not None
        used = FillUsed(
            fill.author,
            question.vetting.instruction(fill.holes) if was_vetted else "",
            not question.expected,
            str(self._store.path(question).relative_to(self._spec.path.parent)) if fill.passed else "",
            fill.holes if was_vetted else {},
            fill.passages,
            fill.spent,
            last.fault,
        )
        origin = f"filled by {fill.author}" + (f" with `{used.instruction}`" if used.instruction else "")
        opcode = used.instruction.partition(" ")[0]
        if opcode and used.chosen_by_author:
            origin += f"; with no `expect code`, {fill.author} chose the instruction"
        elif opcode and opcode != question.expected and not question.vetting.CHECKS_EXPECTED:
            origin += f"; {fill.author} chose what `expect code` leaves open"
        attempts = tuple(attempt for each in results for attempt in each.parameter.attempts)
        parameter = replace(last.result.parameter, origin=origin, attempts=attempts, fill=used)
        files = {path: name for each in results for path, name in each.files.items()}
        return replace(last.result, parameter=parameter, files=files)

    def _without_fill(self, task: Task, question: Question, own: Result | None, why: CalibError) -> Judged:
        if own:
            self.account.notices.append(f"{question.name} got no fill: {why.cause}")
            return Judged(Fill(UNNAMED, {}), own)
        said, remedy = (
            f"{why.remedy or 'name one with --model'}; or answer {self._brief_command(question, spec)}"
            for spec in (self._spec.path, self._spec.path.name)
        )
        self.account.unfilled[question.name] = f"{why.cause}\n  {said}"
        parameter = Parameter("not_run", None, task.measure.unit, reason=_in_short(why), remedy=remedy)
        return Judged(Fill(UNNAMED, {}), Result(parameter, {}))

    def _brief_command(self, question: Question, spec: Path | str) -> str:
        several = sum(question.name in each.definitions for each in self._spec.targets) > 1
        name = f"{self._target.name}.{question.name}" if several else question.name
        return f"`calib brief {shlex.quote(str(spec))} {name}`"


def fill_argument(holes: Holes) -> str:
    return json.dumps(holes, sort_keys=True)


def _in_short(why: CalibError) -> str:
    """For the result, which may be shared."""
    return why.summary if isinstance(why, NoAnswer) else why.cause


def _cited(passages: list[Passage]) -> tuple[Passage, ...]:
    return tuple(replace(each, text="") for each in passages)


def _is_faulty(result: Result) -> bool:
    """Whether it was rejected for something that other code could cure."""
    parameter = result.parameter
    failure = next((verdict for verdict in parameter.stages.values() if verdict.failed), None)
    return parameter.status == "rejected" and not (failure and failure.disturbed)
