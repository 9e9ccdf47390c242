"""The metrics that `expect counter` can name, from Linux's generic PMU events."""

from collections.abc import Mapping
from dataclasses import dataclass

# TYPE,CONFIG of perf_event_open(2). A cache event's config is cache | operation << 8 | result << 16.
CYCLES, INSTRUCTIONS, BRANCHES, BRANCH_MISSES = "0,0", "0,1", "0,4", "0,5"
L1D_READS, L1D_MISSES, L1I_MISSES = "3,0", f"3,{1 << 16}", f"3,{1 | 1 << 16}"
LLC_READS, LLC_MISSES, DTLB_MISSES = "3,2", f"3,{2 | 1 << 16}", f"3,{3 | 1 << 16}"

NO_PMU = {
    "absent": (
        "no PMU: the machine offers no hardware counters",
        "use bare metal, or a VM with a virtual PMU",
    ),
    "denied": (
        "no PMU: perf_event_open is not permitted",
        "set kernel.perf_event_paranoid to 2 or less; a container also needs --cap-add PERFMON",
    ),
    "miscounts": ("no PMU: its cycle counter disagrees with a chain of adds", "use bare metal"),
}


@dataclass(frozen=True)
class Metric:
    """`offset` plus `scale` times the ratio of two events."""

    unit: str
    events: tuple[str, str]
    scale: float = 1
    offset: float = 0

    def value(self, counts: Mapping[str, int]) -> float | None:
        """None when an event was not counted; that is never a zero."""
        part, whole = (counts.get(event) for event in self.events)
        return None if part is None or not whole else self.offset + self.scale * part / whole


METRICS = {
    "ipc": Metric("", (INSTRUCTIONS, CYCLES)),
    "l1d_hit_rate": Metric("%", (L1D_MISSES, L1D_READS), -100, 100),
    "l1d_miss_rate": Metric("%", (L1D_MISSES, L1D_READS), 100),
    "llc_hit_rate": Metric("%", (LLC_MISSES, LLC_READS), -100, 100),
    "llc_miss_rate": Metric("%", (LLC_MISSES, LLC_READS), 100),
    "branch_miss_rate": Metric("%", (BRANCH_MISSES, BRANCHES), 100),
    "l1d_mpki": Metric("", (L1D_MISSES, INSTRUCTIONS), 1000),
    "l1i_mpki": Metric("", (L1I_MISSES, INSTRUCTIONS), 1000),
    "llc_mpki": Metric("", (LLC_MISSES, INSTRUCTIONS), 1000),
    "dtlb_mpki": Metric("", (DTLB_MISSES, INSTRUCTIONS), 1000),
    "branch_mpki": Metric("", (BRANCH_MISSES, INSTRUCTIONS), 1000),
}
