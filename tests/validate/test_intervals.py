"""An interval covers the truth as often as it says. Every sample here is synthetic."""

import math
import random

import pytest

from calib.core.method import Timing
from calib.validate.estimate import Sorted, estimate
from calib.validate.interval import CONFIDENCE, median_bounds
from tests.synthetic import plan

# Each has a median of 0.
SPREADS = {
    "normal": lambda draw: draw.gauss(0, 1),
    "skewed": lambda draw: draw.expovariate(1) - math.log(2),
    "flat": lambda draw: draw.uniform(-1, 1),
    "two rates": lambda draw: draw.uniform(-1, 0.2) if draw.random() < 0.6 else draw.uniform(5, 6),
}


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("visits", [5, 6, 7, 8, 9, 12, 14, 20, 25])
def test_the_bounds_on_a_median_hold_for_any_spread(spread, visits):
    draw, trials = random.Random(visits), 2000
    bounds = (median_bounds([100 + SPREADS[spread](draw) for _ in range(visits)]) for _ in range(trials))
    assert sum(low <= 100 <= high for low, high in bounds) / trials >= CONFIDENCE - 0.005


@pytest.mark.parametrize("visits", [3, 4])
def test_a_sweeps_few_visits_give_wide_enough_bounds(visits):
    draw = random.Random(0)
    bounds = (median_bounds([draw.gauss(100, 1) for _ in range(visits)]) for _ in range(2000))
    assert sum(low <= 100 <= high for low, high in bounds) / 2000 >= CONFIDENCE


@pytest.mark.parametrize("visits", [5, 8])
@pytest.mark.parametrize(
    ("experiment", "cycles"),
    [(plan("latency", op="mul_i64"), {(0,): 183}), (plan("mispredict"), {(0,): 900, (1,): 1400})],
    ids=["one point", "a difference"],
)
def test_a_values_interval_covers_the_truth(experiment, cycles, visits):
    def timings(noise):
        return {point: Timing(each * (1 + noise()), each, 1000, 0) for point, each in cycles.items()}

    draw, covered = random.Random(1), 0
    truth = experiment.conclude(timings(float)).value
    for _ in range(200):
        seen = (timings(lambda: draw.gauss(0, 0.02)) for _ in range(visits))
        kept = tuple({point: [timing] for point, timing in each.items()} for each in seen)
        low, high = estimate(experiment, Sorted(kept, {}, visits, 0, 0), 0).interval
        covered += low <= truth <= high
    assert covered >= CONFIDENCE * 200
