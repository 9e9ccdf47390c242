"""The top-down shares of one run of perf, from its events or from the metrics that it printed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from calib.core.profile import TOP_DOWN
from calib.counters.perf_stat.counts import Cell, Counts
from calib.counters.perf_stat.events import CORE_PMU, SHARE_NAMES, core_type
from calib.counters.perf_stat.rows import Row

LEVEL_ONE = TOP_DOWN[:4]
REMAINDERS = {
    "fetch_bandwidth": ("frontend_bound", "fetch_latency"),
    "core_bound": ("backend_bound", "memory_bound"),
}
# Shares are differences of counts, so they overstep their range a little.
OVERSTEP = 0.03
# Multiplexed shares come from different moments, so their sum strays further.
STRAY = 0.15
Printed = dict[str, dict[Cell, str]]
# One core's values, by the time of their interval and then by metric.
Intervals = Mapping[str, Mapping[str, float]]


def share_named(metric: str) -> str:
    name = metric.lower().removeprefix("tma_").replace("_by_", "_")
    return SHARE_NAMES.get(name, name)


def printed_shares(rows: Iterable[Row]) -> dict[str, Printed]:
    """Percentages by core type. A line with no label continues the one above it."""
    printed: dict[str, Printed] = defaultdict(lambda: defaultdict(dict))
    current = ""
    for row in rows:
        if row.event:
            label = re.search(rf"(?:^|\()({CORE_PMU})[/)]", row.event)
            current = core_type(label[1] if label else None)
        if (name := share_named(row.metric)) in TOP_DOWN:
            # Some versions leave out the E-core's label, and its shares come second.
            printed[current][name].setdefault((row.time, row.place), row.percent)
    return printed


def top_down(counts: Counts, printed: Printed) -> tuple[dict[str, float], list[str]]:
    """perf's own metrics come first, as they correct for each core's quirks. Also gives notes."""
    shares, notes = _from_events(counts), []
    for name, percents in printed.items():
        if any(percent.lstrip("-").isdigit() for percent in percents.values()):
            reason = "perf's CSV cuts them off at a locale's decimal comma; run it with LC_ALL=C"
        elif (mean := _mean(percents, counts)) is None:
            reason = "no count of slots or cycles says how much each interval or CPU weighs"
        else:
            shares[name] = mean
            continue
        if name not in shares:
            notes = [f"top-down shares are left out: {reason}"]
    return within_range(shares, notes)


def within_range(shares: dict[str, float], notes: Sequence[str]) -> tuple[dict[str, float], list[str]]:
    if any(not -OVERSTEP <= share <= 1 + OVERSTEP for share in shares.values()):
        return {}, [*notes, "top-down shares are left out: some are below 0 or above 100%"]
    first = [shares[name] for name in LEVEL_ONE if name in shares]
    if sum(first) > 1 + STRAY or (len(first) == len(LEVEL_ONE) and sum(first) < 1 - STRAY):
        return {}, [*notes, f"top-down shares are left out: the first level adds up to {sum(first):.0%}"]
    return {name: min(1.0, max(0.0, share)) for name, share in shares.items()}, list(notes)


def over_whole_run(intervals: Intervals) -> tuple[dict[str, float], list[str]]:
    """The tool's own summary, or else the mean. Also gives notes."""
    if summaries := [values for time, values in intervals.items() if not time[:1].isdigit()]:
        return dict(summaries[-1]), []
    note = "the values are means over time, in which idle intervals weigh as much as busy ones"
    return _mean_over_time(intervals), [note] * (len(intervals) > 1)


def _mean_over_time(intervals: Intervals) -> dict[str, float]:
    """A share that some interval hides is left out, since the mean of the rest would be too high."""
    ends = [float(time) for time in intervals]
    lengths = [end - start for start, end in zip([0, *ends], ends, strict=False)]
    first, *others = intervals.values()
    return {
        name: sum(length * values[name] for length, values in zip(lengths, intervals.values(), strict=True))
        / ends[-1]
        for name in first
        if ends[-1] and all(name in values for values in others)
    }


def _from_events(counts: Counts) -> dict[str, float]:
    # The four are rounded to 255ths of the slots, so their own sum is the better whole.
    whole = LEVEL_ONE if counts.has(*LEVEL_ONE) else ("slots",)
    shares = {name: share for name in TOP_DOWN if (share := counts.ratio([name], whole)) is not None}
    spent = counts.ratio(["slots_issued", "slots_recovering"], whole)
    if spent is not None and shares.keys() >= {"retiring", "frontend_bound"}:  # before Ice Lake
        shares["bad_speculation"] = spent - shares["retiring"]
        shares["backend_bound"] = 1 - spent - shares["frontend_bound"]
    for name, (parent, sibling) in REMAINDERS.items():
        if parent in shares and sibling in shares:
            shares[name] = shares[parent] - shares[sibling]
    return shares


def _mean(percents: dict[Cell, str], counts: Counts) -> float | None:
    shares = {cell: float(percent.replace(",", ".")) / 100 for cell, percent in percents.items()}
    if len(shares) == 1:
        return next(iter(shares.values()))
    weights = counts.cells.get("slots") or counts.cells.get("cycles") or {}
    total = sum(weights.get(cell, 0) for cell in shares)
    return sum(share * weights.get(cell, 0) for cell, share in shares.items()) / total if total else None
