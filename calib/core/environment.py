"""The environment that calib's child processes get."""

import os

MODEL_VARIABLES = "OPENAI_"


def without_keys() -> dict[str, str]:
    """No compiler, benchmark or simulator needs a model's key, and any of them may print what it is given."""
    return {name: value for name, value in os.environ.items() if not name.startswith(MODEL_VARIABLES)}
