"""What the harness writes: one line of JSON for each visit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from calib.core.benchmark import Point
from calib.core.records import Number, parse_raw

FORMAT = 1


class Sample(NamedTuple):
    """N trips and then 2N, between two readings of the add chain and the neighbour probe.

    Times are in nanoseconds. The cycle counts are the PMU's, and 0 without one.
    """

    chain_before: int
    probe_before: int
    once: int
    twice: int
    chain_after: int
    probe_after: int
    once_cycles: int = 0
    twice_cycles: int = 0


@dataclass(frozen=True)
class PointRun:
    """`found` is what the set-up's own search counted, where there is one."""

    point: Point
    trips: int
    correct: bool
    samples: tuple[Sample, ...] = ()
    found: int = 0
    counts: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Visit:
    """One process. `no_pmu` is the cause when the PMU cannot be used, and empty when it can."""

    core: int
    chain_adds: int
    probe_nops: int
    probe_slack: Number
    timer_overhead_ns: Number
    timer_step_ns: int
    no_pmu: str
    huge_bytes: int
    waited_ns: int
    points: tuple[PointRun, ...]


def parse_visit(line: str) -> Visit:
    return parse_raw(line, Visit, FORMAT, "a visit's output")
