"""What charts and comparisons must know of a kind of device: the module `overview` of its back end."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol, cast

from calib.core.discovery import member, members


@dataclass(frozen=True)
class Overview:
    """The defaults serve a stored calibration of a kind that this calib does not have."""

    roofline_of: str = "the whole device"
    # The prefixes of the parameters `_size` and `_latency`, the nearest cache first.
    caches: tuple[str, ...] = ("l1", "l2")
    # Its library has this sweep, so a page without the curve says why.
    sweeps_bandwidth: bool = False
    # The parameter that counts its cores, or what it has in their place.
    unit_count: str = ""
    # Peaks and bandwidths are one unit's if there is a suffix that names the whole device's.
    whole_suffix: str = ""
    # For a peak that the spec does not give: the name and unit of one unit's rate of multiply-adds, by label.
    unit_rates: Mapping[str, tuple[str, str]] = field(default_factory=dict)


class HasOverview(Protocol):
    OVERVIEW: Overview


@cache
def overview(kind: str) -> Overview:
    if kind not in members("backends", "overview"):
        return Overview()
    return cast(HasOverview, member("backends", kind, "overview")).OVERVIEW
