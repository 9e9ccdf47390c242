"""A parameter as an emitter's mapping describes it."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Wanted:
    """`reported` names the system's own figure, which is tried before the default.

    Where other cores `may_share` it, that figure may be of much more than this machine gets.
    """

    unit: str
    default: float | None = None
    reported: str = ""
    may_be_zero: bool = False
    may_share: bool = False


def units_of(parameters: Mapping[str, Wanted]) -> dict[str, str]:
    """Every name that an emitter reads, the reported figures included."""
    units = {name: wanted.unit for name, wanted in parameters.items()}
    return units | {wanted.reported: wanted.unit for wanted in parameters.values() if wanted.reported}
