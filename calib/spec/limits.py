"""How large a spec may be. docs/language.md lists these."""

from calib.core.position import Position

TEXT_BYTES = 2 * 1024 * 1024
FILES = 100
USES = 10_000
NESTING = 32
EXPRESSION_TERMS = 200
STATEMENTS = 50_000
TERMS = 400_000
TARGETS = 256
EMITS = 2048  # counted once for each target
EMITS_OF_A_TARGET = 1024
MEASURES_OF_A_TARGET = 2048
NAME_BYTES = 100
STRING_LENGTH = 2000
MESSAGES = 50


class PastLimit(Exception):
    """Checking stops at once: going on is the cost that the limit is there to avoid."""

    def __init__(self, at: Position, message: str) -> None:
        super().__init__(message)
        self.at = at
        self.message = message
