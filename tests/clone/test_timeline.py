"""A run's phases, the threads that ran together, and what they shared."""

import numpy as np
import pytest

from calib.clone.profilers.cachegrind import USUAL
from calib.clone.profilers.threads import lanes_of, shares_of
from calib.clone.profilers.timeline import causes_of, cuts_in
from calib.clone.profilers.workload import Workload
from calib.clone.tracer.records import Interval, Options, Process
from calib.clone.tracer.tracing import trace
from tests.clone.programs import SPARSE, built, needs_valgrind

LENGTH = 10**8


def synthetic(rates, start=0.0, threads=((1,),), seconds=(), pid=1, parent=0):
    """An interval of a second for each rate of L1D misses. The last of `threads` goes on."""
    intervals = []
    for place, rate in enumerate(rates):
        shares = np.array(threads[min(place, len(threads) - 1)], float)
        counts = {
            "executed": LENGTH * np.array([1, 0.3, 0.1, 0.1, 0]),
            "missed": LENGTH / 1000 * np.array([0, rate, 0]),
            "mispredicted": np.zeros(2),
            "threads": LENGTH * shares / shares.sum(),
        }
        intervals.append(Interval(counts, start, start := start + (seconds[place] if seconds else 1), 0))
    return Process(pid, parent, tuple(intervals), 0, True)


@pytest.mark.parametrize(
    ("processes", "cuts"),
    [
        ([synthetic(np.random.default_rng(0).uniform(8, 14, 60))], []),
        ([synthetic([0.01] * 30 + [0.5] * 30)], []),
        ([synthetic([1, 1, 40, 40] * 15)], []),
        ([synthetic([1] * 59 + [9])], []),
        ([synthetic([1] * 10 + [40] * 40 + [1] * 10)], [10, 50]),
        ([synthetic([1] * 15 + [10] + [60] * 4)], [16]),
        ([synthetic([1] * 40, threads=[(1,)] * 12 + [(1, 1, 1, 1)])], [12]),
        ([synthetic([1] * 20), synthetic([40] * 20, 20, pid=2)], [20]),
        ([synthetic([1] * 20), synthetic([40] * 20, 0.4, pid=2)], []),
    ],
    ids=["steady", "slight", "alternating", "brief", "three", "straddled", "threads", "in turn", "together"],
)
def test_a_run_is_cut_only_where_its_behaviour_changes(processes, cuts):
    assert cuts_in(processes) == cuts


def test_there_are_at_most_four_phases():
    assert len(cuts_in([synthetic([rate for rate in (0, 9, 40, 150, 600) for _ in range(12)])])) == 3


@pytest.mark.parametrize(
    ("processes", "shares"),
    [
        ([synthetic([1] * 4, 4 * each, pid=each + 1) for each in range(5)], [1]),
        ([synthetic([1] * 6), synthetic([1] * 2, 1, pid=2)], [0.75, 0.25]),
        ([synthetic([1] * 5, seconds=(1, 1, 9, 1, 1)), synthetic([1] * 7, 3, pid=2, parent=1)], [1]),
        ([synthetic([1] * 5, threads=[(1, 0), (1, 0), (1, 1), (0, 1)])], [1]),
        ([synthetic([1] * 4, threads=[(1, 50, 50)])], [0.5, 0.5]),
        ([synthetic([1] * 4, threads=[(1,) * 128])], [1 / 64] * 64),
    ],
    ids=["in turn", "together", "a parent that waits", "handed on", "idle", "too many"],
)
def test_threads_are_those_that_worked_together(processes, shares):
    assert shares_of(lanes_of(processes)) == pytest.approx(shares)


@pytest.fixture(scope="module")
def threads(tmp_path_factory):
    return built("threads", tmp_path_factory.mktemp("threads"))


@needs_valgrind
@pytest.mark.parametrize(
    ("how", "kind", "read", "written"),
    [
        *(("read", "near", 0.5, 0), ("written", "near", 0, 0.5), ("far", "far", 1, 0)),
        *(
            ("parted", "near", 0, 0),
            ("in-turn", "near", 0, 0),
            ("mapped", "near", 0, 0.5),
            ("forked", "near", 0, 0),
        ),
    ],
)
def test_lines_are_shared_only_by_those_that_use_them_together(threads, how, kind, read, written):
    (phase,) = causes_of(trace(Workload([threads, how]), USUAL, SPARSE), cuts_s=()).phases
    misses = getattr(phase, kind)
    assert (misses.shared_read, misses.shared_written) == pytest.approx((read, written), rel=0.25, abs=0.02)
    assert how in ("mapped", "forked") or len(phase.threads) == (1 if how == "in-turn" else 3)


@needs_valgrind
@pytest.mark.parametrize(("how", "read", "written"), [("read", 0.5, 0), ("written", 0, 0.5)])
def test_sharing_is_seen_between_the_stretches_of_a_long_run(threads, how, read, written):
    found = trace(Workload([threads, how]), USUAL, Options((), 0, 0.002, 2000, exact=0, stretch=1 << 14))
    (phase,) = causes_of(found, cuts_s=()).phases
    assert found.skipped > 0.5 and len(phase.threads) == 3
    shares = (phase.near.shared_read, phase.near.shared_written)
    assert shares == pytest.approx((read, written), rel=0.25, abs=0.02)
