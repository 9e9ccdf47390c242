"""What one stage of validation says about one number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

STAGES = ("code", "counters", "stability", "range", "consistency")


@dataclass(frozen=True)
class Verdict:
    """A failure is `disturbed` if other work on the machine may have caused it."""

    verdict: Literal["pass", "fail", "skipped"]
    reason: str
    remedy: str = ""
    disturbed: bool = False

    @classmethod
    def ok(cls, reason: str) -> "Verdict":
        return cls("pass", reason)

    @classmethod
    def fail(cls, reason: str, remedy: str = "") -> "Verdict":
        return cls("fail", reason, remedy)

    @classmethod
    def skip(cls, reason: str, remedy: str = "") -> "Verdict":
        return cls("skipped", reason, remedy)

    @property
    def failed(self) -> bool:
        return self.verdict == "fail"


def combine(verdicts: Sequence[Verdict]) -> Verdict:
    """One stage's verdict from those of its parts: any failure, or else what passed, or else the skips."""
    for kind in ("fail", "pass", "skipped"):
        if chosen := [verdict for verdict in verdicts if verdict.verdict == kind]:
            break
    reason = "; ".join(dict.fromkeys(verdict.reason for verdict in chosen))
    return replace(chosen[0], reason=reason)
