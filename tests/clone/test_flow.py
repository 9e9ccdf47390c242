"""The tracer's branches, work and kinds of miss, on loops whose answers are known."""

import shutil
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from calib.clone.profilers.workload import Workload
from calib.clone.tracer.phases import phase_of
from calib.clone.tracer.tracing import Options, trace
from calib.core.causes import HISTORIES, LATENCIES, WINDOWS
from calib.core.profile import Cache, Geometry

pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="there is no valgrind")
GEOMETRY = Geometry(Cache(32 << 10, 8, 64), Cache(32 << 10, 8, 64), Cache(8 << 20, 16, 64))
# As in flow.c. The loops of arithmetic take STEPS in all.
TRIPS, FAR_LINES, NEAR_LINES = 1 << 17, 1 << 15, 1 << 12
STEPS = 4 * TRIPS


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    program = tmp_path_factory.mktemp("flow") / "flow"
    subprocess.run(["cc", "-O2", "-static", Path(__file__).with_name("flow.c"), "-o", program], check=True)

    def traced(name, number, **options):
        workload = Workload([str(program), name, str(number)])
        return phase_of(trace(workload, GEOMETRY, Options(**options)).intervals)

    return traced


def each_trip(phase, rates):
    return [rate * phase.instructions / 1000 / TRIPS for rate in rates]


def each_step(phase, share):
    return share * phase.instructions / STEPS


@pytest.mark.parametrize("percent", [50, 10])
def test_no_history_helps_or_harms_a_coin(loop, percent):
    phase = loop("coin", percent)
    assert each_trip(phase, phase.branches.conditional) == approx([percent / 100] * len(HISTORIES), abs=0.015)


@pytest.mark.parametrize(("period", "needed"), [(4, 8), (12, 32)])
def test_a_pattern_is_learnt_once_the_history_spans_it(loop, period, needed):
    phase = loop("pattern", period)
    expected = [(length < needed) / period for length in HISTORIES]
    assert each_trip(phase, phase.branches.conditional) == approx(expected, abs=0.015)


def test_an_interpreter_is_foreseen_only_if_its_program_repeats(loop):
    in_turn, by_chance = loop("dispatch", 0), loop("dispatch", 1)
    assert each_trip(in_turn, in_turn.branches.indirect) == approx([1] + [0] * (len(HISTORIES) - 1), abs=0.01)
    assert each_trip(by_chance, by_chance.branches.indirect) == approx([0.75] * len(HISTORIES), abs=0.01)


def test_windows_give_what_the_whole_run_does(loop):
    phase = loop("pattern", 12, full=1 << 16, window=10_000, share=0.1)
    assert each_trip(phase, phase.branches.conditional[-3:]) == approx([1 / 12, 0, 0], abs=0.015)
    assert phase.work.mix["divide"] * phase.instructions == approx(TRIPS, rel=0.03)


@pytest.mark.parametrize(
    ("name", "kind", "cycles"),
    [
        ("moved_products", "multiply", LATENCIES["multiply"]),
        ("quotients", "float_divide", LATENCIES["float_divide"] + LATENCIES["float"]),
        ("through_memory", "store", LATENCIES["load"] + LATENCIES["integer"]),
    ],
)
def test_a_chain_takes_its_latencies_in_any_window(loop, name, kind, cycles):
    phase = loop(name, 3)
    assert each_step(phase, phase.work.mix[kind]) == approx(1, rel=0.02)
    assert [each_step(phase, each) for each in phase.work.cycles] == approx([cycles] * len(WINDOWS), rel=0.02)


def test_bursts_stand_for_the_instructions_between_them(loop):
    phase = loop("long_products", 3)
    assert each_step(phase, phase.work.mix["multiply"]) == approx(10, rel=0.02)
    assert phase.work.cycles[0] == approx(LATENCIES["multiply"] * phase.work.mix["multiply"], rel=0.02)


def test_four_chains_overlap_and_lie_four_apart(loop):
    phase = loop("four_products", 3)
    assert each_step(phase, phase.work.cycles[-1]) == approx(LATENCIES["multiply"] / 4, rel=0.03)
    assert phase.work.dependencies[2] < 0.1 and phase.work.dependencies[3] > 0.85


def test_clearing_a_register_breaks_a_chain(loop):
    phase = loop("cleared_products", 3)
    assert each_step(phase, phase.work.cycles[-1]) < 0.1


def test_calls_are_counted_and_do_not_wait_for_the_stack_pointer(loop):
    phase = loop("calls", 0)
    calls, taken = (phase.work.mix[name] * phase.instructions / TRIPS for name in ("call", "taken"))
    assert (calls, taken) == approx((2, 4.5), rel=0.02)
    assert phase.work.cycles[-1] < 0.15


@pytest.mark.parametrize(
    ("name", "lines", "serial"),
    [("chase", NEAR_LINES, 1), ("chase_by_second_load", FAR_LINES, 1), ("chases", FAR_LINES, 1 / 8)],
)
def test_a_chase_waits_for_its_misses_in_turn(loop, name, lines, serial):
    phase = loop(name, lines)
    misses = phase.far if lines == FAR_LINES else phase.near
    assert misses.serial == approx([serial] * len(WINDOWS), abs=0.01)
    # Only the stores that link the lines have a stride.
    assert misses.strided == approx(misses.stored, abs=0.01)
    assert each_trip(phase, [misses.rate * (1 - misses.stored)]) == approx([1], abs=0.05)


def test_a_wider_window_overlaps_more_of_a_gather_and_only_some_lines_are_written(loop):
    phase = loop("update", FAR_LINES)
    apart = 1000 / phase.far.rate
    assert phase.far.serial[-2:] == approx([apart / window for window in WINDOWS[-2:]], rel=0.1)
    assert (phase.far.strided, phase.far.stored, phase.far.written) == approx((0, 0, 0.25), abs=0.01)


def test_a_stream_of_stores_is_strided_and_written(loop):
    far = loop("stream", FAR_LINES).far
    assert (far.strided, far.stored, far.written) == approx((1, 1, 1), abs=0.01)
