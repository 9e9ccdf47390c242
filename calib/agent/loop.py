"""Brief, judge, hand back what failed, and try again, within the budgets."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from calib.agent.model import Model, NoAnswer, Reply, estimated_tokens
from calib.core.checked_spec import AgentSettings
from calib.core.errors import CalibError
from calib.core.fill import Spent

SHORTEST_REPLY = 100  # tokens
MOST_ECHOED = 6000  # characters of a reply that go back with its fault

# Takes a reply, and gives what is to be handed back. Nothing, if no other try is needed.
Judge = Callable[[Reply], str]


@dataclass(frozen=True)
class Asked:
    """`stopped` says why it ended with tries left and no good fill."""

    spent: Spent
    stopped: CalibError | None = None


def ask_until_accepted(
    model: Model, schema: dict[str, Any], brief: str, judge: Judge, budget: AgentSettings
) -> Asked:
    messages, spent = [{"role": "user", "content": brief}], Spent()
    for tries_left in range(budget.tries, 0, -1):
        room = budget.tokens - spent.tokens - estimated_tokens(*(each["content"] for each in messages))
        if room < SHORTEST_REPLY:
            cause = f"another request would pass the budget of {budget.tokens:,} tokens"
            return Asked(spent, CalibError(cause, "raise `tokens` in agent(...)"))
        if spent.seconds >= budget.time:
            return Asked(
                spent, CalibError(f"the budget of {budget.time:g} s is spent", "raise `time` in agent(...)")
            )
        started, share = time.monotonic(), max(SHORTEST_REPLY, room // tries_left)
        try:
            reply = model.ask(messages, schema, share, started + budget.time - spent.seconds)
        except NoAnswer as why:
            return Asked(spent + Spent(seconds=time.monotonic() - started), why)
        answered = time.monotonic()
        fault = judge(reply)
        spent += Spent(1, reply.tokens, answered - started, time.monotonic() - answered)
        if not fault:
            break
        messages += [
            {"role": "assistant", "content": reply.text[-MOST_ECHOED:] or "(nothing)"},
            {
                "role": "user",
                "content": f"{fault}\n\nAnswer again, with the whole JSON object and nothing else.",
            },
        ]
    return Asked(spent)
