"""A workload as numbers alone. Nothing here can hold its code, addresses, symbols, paths or arguments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from calib.core.causes import Causes
from calib.core.causes_check import faults_in
from calib.core.errors import BadInput
from calib.core.records import LEFT_OUT_IF_NONE, Number, from_json, to_json
from calib.core.stored import read_stored, stored_text

FORMAT = 1
MISSES = {
    "l1i_mpki": "L1I misses",
    "l1d_mpki": "L1D misses, of reads and writes",
    "llc_mpki": "last-level misses",
    "itlb_mpki": "instruction TLB misses",
    "dtlb_mpki": "data TLB misses",
    "btb_mpki": "branch target buffer misses",
    "branch_mpki": "mispredicted branches, conditional and indirect",
}
# Shares, from 0 to 1: of the instructions, and of the issue slots.
MIX = ("load_share", "store_share", "branch_share", "indirect_share")
TOP_DOWN = (
    *("retiring", "bad_speculation", "frontend_bound", "backend_bound"),
    *("fetch_latency", "fetch_bandwidth", "memory_bound", "core_bound"),
)
METRICS = ("ipc", *MISSES, *MIX, *TOP_DOWN)
CACHES = ("l1i", "l1d", "llc")


@dataclass(frozen=True)
class Cache:
    size: int
    ways: int
    line: int

    @property
    def can_be_modelled(self) -> bool:
        """Whether Cachegrind accepts this geometry."""
        sets, left = divmod(self.size, max(1, self.ways * self.line))
        return (
            self.ways > 0
            and 16 <= self.line < self.size < 1 << 31
            and not left
            and (sets * self.line).bit_count() == 1
        )


@dataclass(frozen=True)
class Geometry:
    l1i: Cache
    l1d: Cache
    llc: Cache


@dataclass(frozen=True)
class Reading:
    """What one tool counted. `metrics` has only those of METRICS that it gave, and `source` names it.

    Cachegrind has a `geometry`. `notes` are calib's own words, and never quote the tool's file.
    """

    source: str
    metrics: Mapping[str, Number]
    instructions: int | None = None
    geometry: Geometry | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Effect:
    """IPC with prefetchers on, over IPC with them off, less 1."""

    gain: Number
    source: str


@dataclass(frozen=True)
class Sensitivities:
    """`caches` are Cachegrind's counts at other sizes."""

    caches: tuple[Reading, ...] = ()
    prefetcher: Effect | None = None


@dataclass(frozen=True)
class Profile:
    """`metrics` and `sources` have every one of METRICS, and None for what is missing.

    `cachegrind` is that tool's count with the machine's own caches, whatever the source of `metrics`.
    `kernel_share` is of the workload's processor time. No other figure includes the kernel's work.
    """

    metrics: Mapping[str, Number | None]
    sources: Mapping[str, str | None] = field(default_factory=dict)
    instructions: int | None = None
    arch: str = ""
    device: str = ""
    cachegrind: Reading | None = None
    sensitivities: Sensitivities = Sensitivities()
    notes: tuple[str, ...] = ()
    kernel_share: float | None = field(default=None, metadata=LEFT_OUT_IF_NONE)
    causes: Causes | None = field(default=None, metadata=LEFT_OUT_IF_NONE)


def most_possible(metric: str) -> float:
    """A simulator may count micro-operations, so an instruction may make several loads."""
    return 32 if metric == "ipc" else 10_000 if metric in MISSES else 4


def profile_text(profile: Profile) -> str:
    """The causes are estimates, so they keep four digits. A row of numbers is on one line."""
    causes = profile.causes and from_json(Causes, _rounded(to_json(profile.causes)))
    text = stored_text(replace(profile, causes=causes), FORMAT, indent=1)
    return re.sub(r"\[\n([-+\d.e,\s]+)\]", lambda row: f"[{' '.join(row[1].split())}]", text)


def _rounded(value: object) -> object:
    if isinstance(value, dict):
        return {key: _rounded(held) for key, held in value.items()}
    if isinstance(value, list):
        return [*map(_rounded, value)]
    return float(f"{value:.4g}") if isinstance(value, float) else value


def read_profile(path: Path) -> Profile:
    profile = read_stored(path, Profile, FORMAT, "make one with `calib profile`")
    readings = [*filter(None, [profile.cachegrind]), *profile.sensitivities.caches]
    for cache in (getattr(each.geometry, level) for each in readings if each.geometry for level in CACHES):
        if not cache.can_be_modelled:
            raise BadInput(f"{path} is not a profile: Cachegrind has no {cache}")
    for metrics in (profile.metrics, *(each.metrics for each in readings)):
        for name, value in metrics.items():
            if (
                name in METRICS
                and value is not None
                and not (0 <= value <= most_possible(name) and (value or name != "ipc"))
            ):
                raise BadInput(f"{path} is not a profile: {name} cannot be {value:g}")
    if not 0 <= (profile.kernel_share or 0) <= 1:
        raise BadInput(f"{path} is not a profile: kernel_share cannot be {profile.kernel_share:g}")
    if fault := profile.causes and next(faults_in(profile.causes), None):
        raise BadInput(f"{path} is not a profile: {fault}", "make it again with `calib profile`")
    return profile
