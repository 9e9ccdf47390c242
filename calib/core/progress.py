"""How a build tells its caller what it is doing."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One remote target."""

    target: str
    place: str
    state: str
    detail: str = ""


class Progress:
    """Says nothing. Work is counted in seconds that it is expected to take."""

    def say(self, text: str) -> None:
        """A new step has begun."""

    def expect(self, seconds_left: float) -> None:
        """A new estimate of all the work that remains."""

    def advance(self, seconds: float) -> None:
        """This much of the expected work is done."""

    def show(self, rows: Sequence[Row]) -> None:
        """How every remote target stands."""

    def announce(self, text: str) -> None:
        """Something that must stay in view."""

    def confirm(self, question: str) -> bool:
        """False where there is nobody to ask."""
        return False
