import pytest

from calib.clone.sizes import halfway, next_to_count
from calib.core.profile import Cache, Geometry, Reading


def cache(kib, ways=8):
    return Cache(kib << 10, ways, 64)


def synthetic(kib, l1i, l1d):
    geometry = Geometry(cache(kib), cache(kib), cache(4096))
    return Reading(source="Cachegrind", metrics={"l1i_mpki": l1i, "l1d_mpki": l1d}, geometry=geometry)


@pytest.mark.parametrize(
    ("small", "large", "between"), [(32, 64, cache(48, 12)), (32, 48, cache(40, 10)), (32, 36, None)]
)
def test_sizes_within_an_octave_keep_its_sets(small, large, between):
    assert halfway(cache(small), cache(large)) == between


def test_the_steepest_fall_of_each_level_is_halved():
    closer = next_to_count([synthetic(16, 40, 30), synthetic(32, 38, 3), synthetic(64, 1, 2.5)])
    assert (closer.l1i, closer.l1d) == (cache(48, 12), cache(24, 12))


def test_gentle_curves_need_no_more_runs():
    assert next_to_count([synthetic(16, 12, 0.4), synthetic(32, 10, 0.1)]) is None


def test_a_fall_whose_middle_has_odd_ways_is_still_closed_in_on():
    assert next_to_count([synthetic(48, 0, 200), synthetic(128, 0, 0)]).l1d == cache(80, 10)
