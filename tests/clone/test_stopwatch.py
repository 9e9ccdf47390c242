"""Cycles from synthetic runs, some of which had a neighbour on their core."""

import pytest

from calib.clone.profilers.stopwatch import Lap, concluded
from calib.clone.profilers.timing import timed_reading
from calib.clone.profilers.workload import Used


def lap(shared, taken, hertz=3e9):
    """Of 3e9 cycles, a tenth of them the kernel's."""
    seconds = 3e9 / hertz / (1 - taken * shared)
    crowded = round(100 * shared)
    return Lap(Used(0.9 * seconds, 0.1 * seconds), hertz, (4.0,) * crowded + (6.0,) * (100 - crowded))


@pytest.mark.parametrize("taken", [0, 0.2, 0.45])
def test_what_a_neighbour_took_is_found_from_the_runs_themselves(taken):
    timed = concluded([lap(0.3, taken), lap(0.9, taken, 2e9), lap(0.6, taken, 4e9)])
    assert (timed.cycles, timed.kernel_share) == pytest.approx((2.7e9, 0.1), rel=0.01)


def test_runs_that_were_all_as_crowded_are_not_corrected_and_say_so():
    timed = concluded([lap(0.8, 0.5)] * 4)
    assert timed.cycles == pytest.approx(2.7e9 / 0.6) and "may be low" in timed_reading(10**9, timed).notes[0]


def test_runs_on_several_cores_give_the_quickest():
    assert concluded([Lap(Used(each, 0), 1e9) for each in (3, 2, 4)]).cycles == 2e9
