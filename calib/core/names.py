"""Phrases that offer a user the names that exist."""

from collections.abc import Iterable
from difflib import get_close_matches


def either(choices: Iterable[str]) -> str:
    """The choices as a phrase: 'a, b or c'."""
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A phrase that offers the nearest candidate, or nothing when none is near."""
    nearest = get_close_matches(name, list(candidates), n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else ""
