"""Turns the counts of any intervals into rates."""

from collections.abc import Sequence

import numpy as np

from calib.clone.tracer.curves import reuses_of
from calib.clone.tracer.flow import branches_of, misses_of, work_of
from calib.clone.tracer.records import Counts, Interval
from calib.core.causes import Phase
from calib.core.profile import CACHES


def summed(intervals: Sequence[Interval]) -> Counts:
    return {name: np.sum([each.counts[name] for each in intervals], axis=0) for name in intervals[0].counts}


def metrics_of(counts: Counts) -> dict[str, float]:
    """Those of a profile's that Cachegrind would give."""
    instructions, loads, stores, conditional, indirect = counts["executed"].tolist()
    events = {
        **{f"{name}_mpki": 1000 * each for name, each in zip(CACHES, counts["missed"].tolist(), strict=True)},
        "branch_mpki": 1000 * float(counts["mispredicted"].sum()),
        "load_share": loads,
        "store_share": stores,
        "branch_share": conditional + indirect,
        "indirect_share": indirect,
    }
    return {name: count / instructions for name, count in events.items()}


def phase_of(intervals: Sequence[Interval]) -> Phase:
    counts = summed(intervals)
    instructions, metrics = int(counts["executed"][0]), metrics_of(counts)
    return Phase(
        instructions,
        reuses_of(counts, "code"),
        reuses_of(counts, "data"),
        near=misses_of(counts, "near"),
        far=misses_of(counts, "far"),
        branches=branches_of(counts),
        work=work_of(counts),
        counts={f"{name}_mpki": metrics[f"{name}_mpki"] for name in CACHES},
    )
