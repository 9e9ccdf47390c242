"""Makes the metrics of one run of perf."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from calib.core.errors import BadInput
from calib.core.profile import Reading
from calib.counters.perf_stat.counts import Counts, counts_of
from calib.counters.perf_stat.events import MEANINGS, event_named, is_arms
from calib.counters.perf_stat.rows import Row
from calib.counters.perf_stat.runs import AGAIN, Run
from calib.counters.perf_stat.top_down import (
    Intervals,
    Printed,
    over_whole_run,
    printed_shares,
    top_down,
    within_range,
)

SOURCE = "perf"
SHARES = {"store_share": "stores", "branch_share": "branches", "indirect_share": "indirect"}
READ_AND_WRITTEN = {"l1d": "L1D", "llc": "last-level", "dtlb": "data TLB"}
TLBS = ("itlb", "dtlb_read", "dtlb_write")
CORE_TYPES = {"cpu_core": "the P-cores", "cpu_atom": "the E-cores"}
PRIVILEGES = {"u": "user space", "k": "the kernel"}


def reading_of(run: Run) -> Reading:
    if run.fault:
        raise BadInput(run.fault, AGAIN)
    if run.table:
        return _of_table(run.table)
    rows = _without_sole_pmu(run.rows)
    scopes, printed = _by_scope(rows), printed_shares(rows)
    types = sorted({*scopes, *printed}, key=lambda each: (each != "cpu_core", each)) or [""]
    busiest = max(types, key=lambda each: (_work(scopes.get(each, {})), each in printed))
    intel = any(row.event.startswith(("cpu_core/", "cpu_atom/")) or "tma_" in row.metric for row in run.rows)
    arm = any(is_arms(row.event) for row in run.rows)
    readings = {
        privilege: _reading(counts_of(scoped), printed.get(busiest, {}), intel, arm)
        for privilege, scoped in (scopes.get(busiest) or {"": []}).items()
    }
    privilege = max(readings, key=lambda each: _usefulness(readings[each], each))
    reading, notes = readings[privilege], []
    if len(types) > 1:
        kept = CORE_TYPES.get(busiest, "the busiest type of core")
        notes.append(f"the counts are those of {kept}; those of other cores are not added")
    if privilege:
        notes.append(f"the counts are of {PRIVILEGES.get(privilege, 'some privilege levels')} only")
    if len(readings) > 1:
        notes.append("events that were counted at other privilege levels are left out")
    if not reading.metrics and not reading.instructions:
        raise _nothing_counted(run.rows, reading.notes)
    return replace(reading, notes=(*notes, *reading.notes))


def _of_table(table: Intervals) -> Reading:
    percents, notes = over_whole_run(table)
    shares, notes = within_range({name: percent / 100 for name, percent in percents.items()}, notes)
    if not shares:
        raise BadInput("; ".join(["perf's table has no usable share", *notes]), "count a longer run")
    return Reading(SOURCE, shares, notes=tuple(notes))


def _without_sole_pmu(rows: Sequence[Row]) -> Sequence[Row]:
    """Arm cores of one type have one PMU, which an event may or may not name."""
    named = {row.event.partition("/")[0] for row in rows if row.event.startswith("armv")}
    if named not in ({"armv8_pmuv3"}, {"armv8_pmuv3_0"}):
        return rows
    (pmu,) = named
    return [replace(row, event=row.event.replace(pmu, "cpu")) for row in rows]


def _by_scope(rows: Sequence[Row]) -> dict[str, dict[str, list[Row]]]:
    """By core type, and then by privilege."""
    scopes: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if (event := event_named(row.event)) and row.count is not None:
            scopes[event.core_type][event.privilege].append(row)
    return scopes


def _work(by_privilege: Mapping[str, Sequence[Row]]) -> tuple[float, ...]:
    """How much one type of core did. This undoes perf's scaling of each count to the whole run."""
    seen = dict.fromkeys(("cycles", "instructions", "slots"), 0.0)
    for rows in by_privilege.values():
        for row in rows:
            if (event := event_named(row.event)) and MEANINGS[event.name] in seen:
                seen[MEANINGS[event.name]] += (row.count or 0) * row.running
    return (seen["cycles"] * bool(seen["instructions"]), seen["instructions"], seen["slots"])


def _usefulness(reading: Reading, privilege: str) -> tuple[int, ...]:
    useful = bool(reading.metrics) and privilege in ("", "u")
    return ("ipc" in reading.metrics, useful, len(reading.metrics), bool(reading.instructions), not privilege)


def _reading(counts: Counts, printed: Printed, intel: bool, arm: bool) -> Reading:
    intel = intel or counts.has("slots")
    shares, notes = top_down(counts, printed)
    counts, doubts = _with_generic_tlbs(counts, intel, arm)
    notes += doubts
    events = {f"{name}_mpki": [name] for name in ("l1i", "itlb", "btb", "branch")}
    events |= {name: [meaning] for name, meaning in SHARES.items()}
    reads_alone = not counts.has("loads") and (intel or counts.has("stores"))
    events["load_share"] = ["loads_on_intel" if reads_alone else "loads"]
    for cache, label in READ_AND_WRITTEN.items():
        read, write = f"{cache}_read", f"{cache}_write"
        choices = ([cache], [read, write], [f"{cache}_on_intel"] if intel else [cache], [read])
        events[f"{cache}_mpki"] = next((each for each in choices if counts.has(*each)), [cache])
        if events[f"{cache}_mpki"] == [read] and counts.has("instructions") and not (arm and cache == "l1d"):
            notes.append(f"{label} misses are of reads only, as no event counted those of writes")
    ratios = {name: counts.ratio(parts) for name, parts in events.items()}
    metrics = {
        name: ratio * (1000 if name.endswith("_mpki") else 1)
        for name, ratio in ratios.items()
        if ratio is not None
    }
    if ipc := counts.ratio(["instructions"], ["cycles"]):
        metrics = {"ipc": ipc, **metrics}
    else:
        notes.append("there is no IPC, as perf did not count both cycles and instructions")
    for name, meaning in (("load_share", "loads_on_intel"), ("llc_mpki", "llc_on_intel")):
        if counts.has(meaning, "instructions") and name not in metrics:
            notes.append(f"{name} is left out: perf's generic event for it means other things on AMD and Arm")
    if counts.copies_differ:
        notes.append("an event has counts that differ, as if of several runs or cgroups; the first is used")
    if counts.running < 0.995:
        notes.append(f"some counts are perf's estimates from {counts.running:.0%} of the time")
    instructions = sum(counts.cells.get("instructions", {}).values())
    return Reading(SOURCE, metrics | shares, instructions or None, notes=tuple(notes))


def _with_generic_tlbs(counts: Counts, intel: bool, arm: bool) -> tuple[Counts, list[str]]:
    """A TLB miss is a page walk. Linux's generic events are that on x86, and first-level refills on Arm."""
    cells = dict(counts.cells)
    generic = {name: cells.pop(f"{name}_generic") for name in TLBS if f"{name}_generic" in cells}
    generic = {name: counted for name, counted in generic.items() if not {name, name[:4]} & cells.keys()}
    if generic and arm:
        return counts, ["TLB misses are left out: on Arm, count dtlb_walk and itlb_walk"]
    doubt = "TLB misses are page walks if the core is an x86, and first-level refills if it is an Arm"
    return replace(counts, cells=cells | generic), [doubt] * (bool(generic) and not intel)


def _nothing_counted(rows: Sequence[Row], notes: Sequence[str]) -> BadInput:
    known = [row for row in rows if event_named(row.event)]
    if not rows:
        return BadInput("perf printed no counts", "run it without --metric-only")
    if notes[0].startswith("top-down"):
        return BadInput(notes[0])
    if known and not any(row.count for row in known):
        return BadInput(
            "perf counted nothing: its hardware events are not supported, not counted or zero",
            "the machine may have no PMU; use Cachegrind there",
        )
    return BadInput("perf did not count instructions, which the metrics need", "add -e cycles,instructions")
