"""What a result says of the fill that its benchmark was made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from calib.core.records import Number

# Arguments of a method. A spec gives `describe`. A build adds `fill`, which holds the filled holes as JSON.
DESCRIBE, FILL = "describe", "fill"

Holes = Mapping[str, Any]


@dataclass(frozen=True)
class Spent:
    """`seconds` are those spent waiting for the model, and `judging_seconds` those that its answers took."""

    tries: int = 0
    tokens: int = 0
    seconds: Number = 0
    judging_seconds: Number = 0

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            self.tries + other.tries,
            self.tokens + other.tokens,
            round(self.seconds + other.seconds, 3),
            round(self.judging_seconds + other.judging_seconds, 3),
        )


@dataclass(frozen=True)
class Passage:
    """Reference text that the model was shown, from a table, a fill or a manual. Results omit `text`."""

    source: str
    title: str
    text: str = ""


@dataclass(frozen=True)
class FillUsed:
    """`file` is relative to the spec. Its `instruction` was `chosen_by_author` if the spec names none.

    `spent` is what the model took to write it, and `fault` is what was handed back about a fill that failed.
    """

    author: str
    instruction: str = ""
    chosen_by_author: bool = False
    file: str = ""
    holes: Mapping[str, Any] = field(default_factory=dict)
    passages: tuple[Passage, ...] = ()
    spent: Spent | None = None
    fault: str = ""
