"""The failures that a user can act on. Each knows its exit status."""


class CalibError(Exception):
    """A failure with one line of cause and, where there is one, a line of remedy."""

    exit_status = 1

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy

    def render(self) -> str:
        """The text for standard error."""
        return f"error: {self.cause}" + (f"\n  {self.remedy}" if self.remedy else "")


class Emulated(CalibError):
    """An architecture has no instruction for an operation, and its compiler makes do with others."""


class BadInput(CalibError):
    """A spec, a file or an argument cannot be used."""

    exit_status = 2


class MissingTool(CalibError):
    """A needed tool or device is not there."""

    exit_status = 3
