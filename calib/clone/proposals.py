"""Asks a model for a kernel that the corpus lacks. It must pass the agent's rules, and earn its place."""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from calib.agent.answers import Refused, json_object_in
from calib.agent.c_rules import checked_body
from calib.agent.loop import ask_until_accepted
from calib.agent.model import Model, Reply
from calib.clone.runner import TEMPLATES, MixRunner, Step
from calib.core.checked_spec import AgentSettings
from calib.core.templates import fill
from calib.places.local.confinement import limited, sandbox
from calib.toolchain.compiler import CompileFailed

KIND = "proposal"
LONGEST_BODY = 2000
SCHEMA = {
    "type": "object",
    "properties": {"body": {"type": "string"}},
    "required": ["body"],
    "additionalProperties": False,
}
TRIAL_S, TRIAL_BYTES = 2, 256 << 20


def ask_for_kernel(
    model: str,
    gaps: Sequence[str],
    steps: Sequence[Step],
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

    brief = fill(TEMPLATES, "brief.md", gaps=gaps, steps=steps)
    asked = ask_until_accepted(Model(model), SCHEMA, brief, judge, AgentSettings())
    if asked.stopped:
        log("the model gave no more")
        tell(asked.stopped.cause)


def check_behaviour(runner: MixRunner) -> None:
    """Before it is measured, it must end, and give one answer whatever was left in memory. Raises Refused."""
    member = next(each for each in runner.members if each.kind == KIND)
    trial = runner.trial([Step(member, 1, member.size, 1024 * 50_000)])
    program, words = Path(trial.command[0]), ["1", *trial.command[2:]]
    command = [*sandbox(program.parent), *limited(TRIAL_S, TRIAL_BYTES), str(program), *words]
    runs = [
        subprocess.run(command, env={"PAD": "x" * size}, stdin=subprocess.DEVNULL, capture_output=True)
        for size in (1, 999)
    ]
    if any(each.returncode for each in runs):
        raise Refused(f"it crashed, or 50,000 calls took over {TRIAL_S} s")
    if runs[0].stdout != runs[1].stdout:
        raise Refused("it gave two answers; set every variable before it is read")
