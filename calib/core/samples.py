"""What the harness writes: one line of JSON for each visit."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from calib.core.benchmark import Point
from calib.core.records import Malformed, from_json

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
    probe_slack: float
    timer_overhead_ns: float
    timer_step_ns: int
    no_pmu: str
    huge_bytes: int
    waited_ns: int
    points: tuple[PointRun, ...]


def parse_visit(line: str) -> Visit:
    """Raises Malformed for a line that is cut short, or is not the harness's."""
    try:
        document = json.loads(line)
        if document["format"] != FORMAT:
            raise Malformed(f"raw format {document['format']} is not {FORMAT}")
        return from_json(Visit, {**document, "points": [_with_samples(run) for run in document["points"]]})
    except (ValueError, KeyError, TypeError) as error:
        raise Malformed(f"not a visit's output: {error}") from error


def _with_samples(run: dict[str, Any]) -> dict[str, Any]:
    if {type(number) for row in run["samples"] for number in row} - {int}:
        raise Malformed(f"the point {run['point']} has a sample of the wrong type")
    return {**run, "samples": [Sample(*row) for row in run["samples"]]}
