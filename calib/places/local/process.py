"""Runs a benchmark on this machine, once."""

import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from calib.core.benchmark import RunPlan
from calib.core.environment import without_keys
from calib.core.privacy import without_folders
from calib.places.local.confinement import SIGNAL_STATUS, limited, sandbox

TIME_LIMIT_S = 15
SLOWEST_SET_UP = 20e6  # bytes a second, when a hypervisor has to find every page
ROOM_FOR_A_THREAD = 256 << 20  # address space for its stack, its heap and the libraries


class RunFailed(Exception):
    """The benchmark crashed, hung or gave up."""


class Hung(RunFailed):
    """It ran past its time limit."""


def harness_arguments(plan: RunPlan, core: int, seed: int, quiet_rate: float, patience_ms: int) -> list[str]:
    options = {
        "core": [core],
        "samples": [plan.samples],
        "seed": [seed],
        "quiet": [0 if plan.shares_core else round(1000 * quiet_rate)],
        "patience-ms": [patience_ms],
    }
    return _words(options) + job_arguments(plan)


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


def run_visit(binary: Path, arguments: list[str], memory_bytes: int) -> str:
    """The line that the harness printed."""
    return _run([str(binary.absolute()), *arguments], binary, _limit_s(memory_bytes), without_keys())


def run_confined(binary: Path, arguments: list[str], plan: RunPlan) -> str:
    """As `run_visit`, for a benchmark that holds a fill."""
    threads, limit_s = 1 + len(plan.team), _limit_s(plan.total_memory_bytes)
    limits = limited(threads * limit_s, plan.total_memory_bytes + threads * ROOM_FOR_A_THREAD)
    return _run([*sandbox(binary.parent), *limits, str(binary.resolve()), *arguments], binary, limit_s, {})


def _limit_s(memory_bytes: int) -> float:
    return TIME_LIMIT_S + memory_bytes / SLOWEST_SET_UP


def _run(command: list[str], binary: Path, limit_s: float, environment: Mapping[str, str]) -> str:
    try:
        done = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=limit_s,
            cwd=binary.parent,
            start_new_session=True,  # Ctrl-C is for calib, and must not look like the benchmark's crash
        )
    except subprocess.TimeoutExpired as error:
        raise Hung(f"the benchmark hung, and was stopped after {limit_s:.0f} s") from error
    except OSError as error:
        raise RunFailed(f"the benchmark cannot be started: {error.strerror}") from error
    ended_by = -done.returncode if done.returncode < 0 else done.returncode - SIGNAL_STATUS
    if ended_by in signal.valid_signals():
        raise RunFailed(f"the benchmark crashed: {signal.strsignal(ended_by)}")
    if done.returncode:
        said = without_folders(done.stderr, binary.absolute().parent).strip()[-300:]
        raise RunFailed(f"the benchmark stopped with status {done.returncode}: {said}")
    return done.stdout.strip()


def _words(options: Mapping[str, Sequence[int]]) -> list[str]:
    return [word for name, values in options.items() if values for word in (f"--{name}", _joined(*values))]


def _joined(*numbers: int) -> str:
    return ",".join(map(str, numbers))
