import pytest

from calib.core.calibration import Curve
from calib.report.sketch import sketch


def test_samples_are_placed_in_order_with_their_value_and_interval(synthetic):
    drawing = sketch(synthetic.attempt(samples=(10, 30, 20), observed=20, interval=(15, 25)), "ns")
    assert drawing.points == ((0, 0), (0.5, 1), (1, 0.5))
    assert (drawing.level, drawing.band, drawing.y_ends) == (0.5, (0.25, 0.75), ("10 ns", "30 ns"))


def test_a_steady_run_looks_steady(synthetic):
    heights = [y for _, y in sketch(synthetic.attempt(samples=(4, 4.001)), "cycles").points]
    assert heights == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_wide_sweep_gets_a_log_scale_unless_it_reaches_zero(synthetic):
    curve = Curve("size", "B", "delay", "ns", ((1, 0), (32, 100), (1024, 400)))
    drawing = sketch(synthetic.attempt(curve=curve), "B")
    assert drawing.points[1] == pytest.approx((0.5, 0.25))
    assert drawing.caption == "delay against size (log scale)"


def test_one_sample_is_centred_and_none_draws_nothing(synthetic):
    assert sketch(synthetic.attempt(samples=(0,)), "").points == ((0.5, 0.5),)
    assert sketch(synthetic.attempt(), "") is None
