"""The command line of the harness, on a machine and in a simulator."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from calib.core.benchmark import RunPlan
from calib.core.protocols.place import Process


def process_for(
    binary: Path, plan: RunPlan, core: int, seed: int = 1, quiet_rate: float = 0, patience_ms: int = 0
) -> Process:
    options = {
        "core": [core],
        "samples": [plan.samples],
        "seed": [seed],
        "quiet": [0 if plan.shares_core else round(1000 * quiet_rate)],
        "patience-ms": [patience_ms],
    }
    arguments = _words(options) + job_arguments(plan)
    return Process(binary, arguments, plan.total_memory_bytes, 1 + len(plan.team), plan.confined)


def job_arguments(plan: RunPlan) -> list[str]:
    """Those that say what is measured. Visits that agree in these may be pooled."""
    placing = {"team": plan.team, "nodes": plan.nodes, "memory": [plan.memory_bytes]}
    return _words(placing) + timing_arguments(plan)


def timing_arguments(plan: RunPlan) -> list[str]:
    words = _words({"span-ns": [plan.span_ns], "idle-ms": [plan.idle_ms], "busy-ms": [plan.busy_ms]})
    words += [word for event in plan.events for word in ("--count", event)]
    return words + [_joined(*point) for point in plan.points]


def short_run_arguments(plan: RunPlan, more: Sequence[str] = ()) -> list[str]:
    """For the harness that runs in a simulator."""
    short = plan.short
    options = {
        "memory": [plan.memory_bytes],
        "samples": [short.samples],
        "span-cycles": [short.span_cycles],
        "trips": [short.trips],
        "warm-trips": [short.warm_trips],
    }
    return [*_words(options), *more, *(_joined(*point) for point in plan.points)]


def _words(options: Mapping[str, Sequence[int]]) -> list[str]:
    return [word for name, values in options.items() if values for word in (f"--{name}", _joined(*values))]


def _joined(*numbers: int) -> str:
    return ",".join(map(str, numbers))
