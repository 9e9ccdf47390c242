"""Suggests the name that a user probably meant."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A phrase that offers the nearest candidate, or nothing when none is near."""
    nearest = get_close_matches(name, list(candidates), n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else ""
