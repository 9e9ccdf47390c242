"""How a build tells its caller what it is doing."""


class Progress:
    """Says nothing. Work is counted in seconds that it is expected to take."""

    def say(self, text: str) -> None:
        """A new step has begun."""

    def expect(self, seconds_left: float) -> None:
        """A new estimate of all the work that remains."""

    def advance(self, seconds: float) -> None:
        """This much of the expected work is done."""
