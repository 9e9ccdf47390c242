"""How large a spec may be. docs/language.md lists these."""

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

LONG_EXPRESSION = f"an expression may hold {EXPRESSION_TERMS} numbers, names and operators; split this one"


class PastLimit(Exception):
    """Raised with a position and a message. Checking stops at once, since going on is the cost to avoid."""
