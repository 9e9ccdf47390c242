"""A GPU trial's raw file: visit after visit, each between its probes, and last what a profiler counted."""

import json
from collections.abc import Mapping, Sequence

from calib.backends.gpu.launch import FORMAT, PROBES, LaunchRun, parse_launch
from calib.backends.gpu.method import GpuExperiment
from calib.backends.gpu.stages import failure_of
from calib.core.trial import Samples
from calib.core.verdict import Verdict

VISITS = 6

Counts = Mapping[str, Mapping[str, float]]  # each counter's value, by the key of the launch


class Printed:
    """What the launcher printed in one visit, by the key of each launch. Raises Malformed."""

    def __init__(self, text: str) -> None:
        parsed = [(parse_launch(line), line) for line in text.splitlines()]
        self.runs = {run.launch: run for run, _ in parsed}
        self.lines = {run.launch: line for run, line in parsed}


def failure_in(experiment: GpuExperiment, visits: Sequence[Printed]) -> str:
    return failure_of(experiment, [visit.runs for visit in visits])


def samples_of(experiment: GpuExperiment, visits: Sequence[Printed], counts: Counts | Verdict) -> Samples:
    keys = [launch.key for launch in (PROBES[0], *experiment.launches.values(), PROBES[1])]
    lines = [visit.lines[key] for visit in visits for key in keys if key in visit.lines]
    counted = experiment.counted_launch.key
    if not isinstance(counts, Verdict) and counts.get(counted):
        lines.append(json.dumps({"format": FORMAT, "launch": counted, "counters": counts[counted]}))
    crash = failure_in(experiment, visits)
    return Samples(
        "".join(f"{line}\n" for line in lines),
        Verdict.fail(crash, "run `calib doctor`, and build again") if crash else None,
        retryable=True,
        uncounted=counts if isinstance(counts, Verdict) else None,
    )


def read_samples(text: str) -> tuple[list[dict[str, LaunchRun]], Mapping[str, float]]:
    """The visits and the counters of a trial that ran to its end."""
    visits: list[dict[str, LaunchRun]] = []
    counters: Mapping[str, float] = {}
    for run in map(parse_launch, text.splitlines()):
        if run.launch == PROBES[0].key:
            visits.append({})
        if run.samples:
            visits[-1][run.launch] = run
        else:
            counters = run.counters
    return visits, counters
