"""Asks a model for a kernel that a clone lacks. It must pass the agent's rules, and earn its place."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from calib.agent.answers import Refused, json_object_in
from calib.agent.c_rules import checked_body
from calib.agent.loop import ask_until_accepted
from calib.agent.model import Model, Reply
from calib.clone.finished import Part
from calib.clone.runner import Runner
from calib.clone.search import Search, Try
from calib.clone.synthesis.program import TEMPLATES, Program, Step
from calib.core.checked_spec import AgentSettings
from calib.core.templates import fill
from calib.places.local.confinement import limited, sandbox
from calib.toolchain.compiler import CompileFailed

WORTH_KEEPING = 0.9  # a kernel must bring the misfit below this share of what it was
LONGEST_BODY = 2000
SCHEMA = {
    "type": "object",
    "properties": {"body": {"type": "string"}},
    "required": ["body"],
    "additionalProperties": False,
}
TRIAL_CALLS, TRIAL_S, TRIAL_BYTES = 50_000, 2, 256 << 20


def ask_for_kernel(
    model: str,
    gaps: Sequence[str],
    parts: Sequence[Part],
    weigh: Callable[[str], str],
    log: Callable[[str], None],
    tell: Callable[[str], None],
) -> None:
    """`weigh` takes a checked body, and says why it is not kept. It says nothing if it is.

    The `log` is shared. What a compiler or a server says may name paths and hosts, and is only for `tell`.
    """

    def judge(reply: Reply) -> str:
        try:
            if reply.problem:
                raise Refused(reply.problem)
            answer = json_object_in(reply.text)
            body = answer.get("body")
            if len(answer) != 1 or not isinstance(body, str) or len(body) > LONGEST_BODY:
                limit = f"a string of up to {LONGEST_BODY:,} characters"
                raise Refused(f"the answer must have only `body`, {limit}")
            fault = weigh(checked_body("body", body, ("x", "i"), ("load", "store")))
        except CompileFailed as why:
            log("the model's kernel is not kept: it does not compile")
            return str(why)
        except Refused as why:
            fault = str(why)
        log(f"the model's kernel is not kept: {fault[:200]!r}" if fault else "the model's kernel is kept")
        return fault

    brief = fill(TEMPLATES, "brief.md", gaps=gaps, parts=parts)
    asked = ask_until_accepted(Model(model), SCHEMA, brief, judge, AgentSettings())
    if asked.stopped:
        log("the model gave no more")
        tell(asked.stopped.cause)


def with_kernel(
    model: str,
    search: Search,
    runner: Runner,
    best: Try,
    log: Callable[[str], None],
    tell: Callable[[str], None],
) -> Try:
    """The best try, with a kernel of the model's if one helps."""
    kept = [best]

    def weigh(body: str) -> str:
        extras = search.synthesis.extras
        extras.proposal, extras.proposal_length = body, _length_of(body, best.program, runner)
        search.synthesis.write_routines(0)
        tried = search.finish()
        if tried.misfit > WORTH_KEEPING * best.misfit:
            return f"with it the clone's misfit is {tried.misfit:.3f}, and without it {best.misfit:.3f}"
        kept.append(tried)
        return ""

    ask_for_kernel(model, best.gaps(), best.program.parts, weigh, log, tell)
    return kept[-1]


def _length_of(body: str, program: Program, runner: Runner) -> float:
    """Its instructions. It must end, and give one answer whatever was left in memory. Raises Refused."""
    stage = replace(program.stages[0], share=1, threads=(1,), steps=[Step("proposal", "", TRIAL_CALLS)])
    alone = replace(program, instructions=program.tick, stages=[stage], data=(), code=(), proposal=body)
    path = Path(runner.built(alone).command[0])
    command = [*sandbox(path.parent), *limited(TRIAL_S, TRIAL_BYTES), str(path)]
    runs = [
        subprocess.run(command, env={"PAD": "x" * size}, stdin=subprocess.DEVNULL, capture_output=True)
        for size in (1, 999)
    ]
    if any(each.returncode for each in runs):
        raise Refused(f"it crashed, or {TRIAL_CALLS:,} calls took over {TRIAL_S} s")
    if runs[0].stdout != runs[1].stdout:
        raise Refused("it gave two answers; set every variable before it is read")
    return runner.phases(alone, alone.instructions)[0].instructions / TRIAL_CALLS
