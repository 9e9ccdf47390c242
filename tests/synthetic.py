"""Made-up machines and samples. Nothing here is a measurement."""

import json
from dataclasses import replace

from calib.backends.cpu.host import describe_absent
from calib.backends.cpu.methods import timed_methods
from calib.core.method import Request, Timing
from calib.core.samples import parse_visit
from calib.validate.neighbour import QuietRate

QUIET_RATE = 6.0
NS_PER_CYCLE = 0.25
TRIPS = 1000


def machine(arch="x86_64", **changes):
    return replace(describe_absent(arch), **changes)


def plan(method, on=None, variant=0, **arguments):
    return timed_methods()[method].plan(Request(arguments, on or machine(), variant))


def quiet_at(rate=QUIET_RATE):
    quiet = QuietRate(machine())
    quiet.raise_to(rate)
    return quiet


def timings(experiment, cycles, found=0):
    """`cycles` maps a point's arguments to the cycles of one trip."""
    return {p: Timing(cycles(*p), cycles(*p) * NS_PER_CYCLE, 4000, found) for p in experiment.run.points}


def at_1_ghz(cycles):
    return Timing(cycles, cycles, 1000, 1)


def sample(cycles, probe_rate=QUIET_RATE, doubling=2.0):
    once = round(cycles * TRIPS * NS_PER_CYCLE)
    chain, probe = round(20_000 * NS_PER_CYCLE), round(48_000 / probe_rate * NS_PER_CYCLE)
    return [chain, probe, once, round(doubling * once), chain, probe]


def visit_line(samples_by_point, correct=True, no_pmu="absent", counts=None):
    points = [
        {
            "point": point,
            "trips": TRIPS,
            "found": 0,
            "samples": samples,
            "counts": counts or {},
            "correct": correct,
        }
        for point, samples in samples_by_point.items()
    ]
    header = {"format": 1, "core": 0, "chain_adds": 20_000, "probe_nops": 48_000, "timer_overhead_ns": 0}
    footer = {"probe_slack": 0.04, "timer_step_ns": 20, "no_pmu": no_pmu, "huge_bytes": 0, "waited_ns": 0}
    return json.dumps({**header, **footer, "points": points}, separators=(",", ":"))


def visit(samples_by_point, **options):
    return parse_visit(visit_line(samples_by_point, **options))
