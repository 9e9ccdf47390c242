"""What one stage of validation says about one number."""

from dataclasses import dataclass
from typing import Literal

STAGES = ("code", "counters", "stability", "range", "consistency")


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["pass", "fail", "skipped"]
    reason: str
    remedy: str = ""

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
