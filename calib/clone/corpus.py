"""The small kernels that a clone is mixed from. Their C is in templates/kernels/."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from calib.core.profile import Cache
from calib.core.sweep import KIB, MIB
from calib.report.wording import amount

IN_ORDER, AT_RANDOM = ("stride", "shuffle"), ("scatter", "chase")
SHARING = (*IN_ORDER, *AT_RANDOM)
FRESH = {"stream": "a stream of new lines", "spray": "new lines out of order"}
PREFETCHED = ("stride", "stream")
# Cachegrind's simple predictor misses these, and a real one does not.
LEARNT = ("patterns", "dispatch")
# They only spend time, so misses and mispredictions are preferred to them.
STALLING = ("products", "quotients")
LARGEST_CODE, LARGEST_STREAM = 320 * KIB, 256 * MIB


@dataclass(frozen=True)
class Member:
    """`size` is in bytes for code and data."""

    kind: str
    size: int
    title: str

    @property
    def level(self) -> str:
        """The first-level cache that its size is for, if any."""
        return "l1i" if self.kind == "code" else "l1d" if self.kind in (*SHARING, *FRESH) else ""

    def missing(self, cache: Cache) -> float:
        """The share of its lines that miss, where the least recently used one is replaced."""
        over = self.size / cache.size
        if self.kind in AT_RANDOM:
            return max(0, 1 - 1 / over)
        return 1 if self.kind in FRESH else min(1, max(0, (over - 1) * (cache.ways + 1) / over))


@dataclass(frozen=True)
class Surveyed:
    """A member as it measured here. Its `rates` are per instruction, with every line missing."""

    member: Member
    instructions_a_unit: float
    rates: Mapping[str, float]
    cycles_an_instruction: float


PLAIN = (
    Member("sums", 1, "independent arithmetic"),
    Member("loads", 1, "loads that hit"),
    Member("stores", 1, "stores that hit"),
    Member("tests", 1, "predictable branches"),
    Member("calls", 1, "calls"),
    Member("products", 1, "a chain of multiplications"),
    Member("quotients", 1, "a chain of divisions"),
    Member("coins", 1, "random branches"),
    Member("coins", 3, "branches that are taken one time in eight"),
    Member("patterns", 32, "branches in a short pattern"),
    Member("patterns", 128, "branches in a long pattern"),
    Member("dispatch", 4, "an indirect jump"),
)
WALKS = {
    "stride": "a strided walk of {}",
    "shuffle": "a shuffled walk of {}",
    "scatter": "scattered reads of {}",
    "chase": "a chase through {}",
}


def members(largest_code: int, largest_data: int, caches: Mapping[str, Collection[int]]) -> list[Member]:
    """`caches` has the sizes that each level is matched at.

    Small footprints come first, so that each finds the one before it in the cache.
    """
    code = [
        Member("code", size, f"{amount(size, 'B')} of code")
        for size in _footprints(largest_code, caches.get("l1i", ()))
    ]
    data = [
        Member(kind, size, title.format(amount(size, "B")))
        for size in _footprints(largest_data, caches.get("l1d", ()))
        for kind, title in WALKS.items()
    ]
    return [*PLAIN, *code, *data, *(Member(kind, LARGEST_STREAM, title) for kind, title in FRESH.items())]


def _footprints(largest: int, caches: Collection[int]) -> list[int]:
    """Each lies between two cache sizes, so it misses in the one and fits in the other."""
    usual = {size for power in range(13, 30) for size in (5 << power - 2, 7 << power - 2)[: 1 + (power < 19)]}
    between = {(small + large) // (2 * KIB) * KIB for small, large in pairwise(sorted(caches))}
    return sorted(size for size in usual | between if 0 < size <= largest)
