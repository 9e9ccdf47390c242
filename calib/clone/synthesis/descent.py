"""Finds rates whose predicted misses are nearest to those that are wanted, as ratios."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from calib.clone.synthesis.designs import Vector
from calib.clone.synthesis.footprints import Matrix, Prediction

FAR_OFF = 0.3  # an error counts by its square up to here, and only by its size beyond
FIRST_CAUTION, MOST_REFUSALS, LEAST_GAIN = 0.5, 4, 0.01
STEADINESS = 0.03


@dataclass(frozen=True)
class Aim:
    """Each row of the first four is one set of targets. `surprise` adds to a prediction, `floors` to both.

    Only `free` rates change, and each unit of them has its `cost`, whose sum is hardly felt below 1.
    """

    misses: Matrix
    surprise: Matrix
    floors: Matrix
    weights: Matrix
    costs: Vector
    free: NDArray[np.bool_]

    def errors(self, predicted: Vector) -> Matrix:
        return np.log((np.maximum(0, predicted + self.surprise) + self.floors) / (self.misses + self.floors))

    def misfit(self, rates: Vector, predicted: Vector) -> float:
        sizes = np.abs(self.errors(predicted))
        losses = np.where(sizes < FAR_OFF, sizes**2, FAR_OFF * (2 * sizes - FAR_OFF))
        return float(np.sum(self.weights**2 * losses) + (self.costs @ rates) ** 4)


class Model(NamedTuple):
    misses: Callable[[Vector], Vector]
    predict: Callable[[Vector], Prediction]


def descend(model: Model, rates: Vector, aim: Aim, steps: int) -> Vector:
    """Levenberg-Marquardt with no negative rate. It damps the footprints' change, which bends the slopes."""
    caution = FIRST_CAUTION
    for _ in range(steps):
        now = model.predict(rates)
        before, errors = aim.misfit(rates, now.misses), aim.errors(now.misses)
        gaps = np.maximum(0, now.misses + aim.surprise) - aim.misses
        # Each gap, times this, is its error.
        scales = np.where(
            np.abs(errors) > 1e-6, errors / np.where(gaps, gaps, 1), 1 / (aim.misses + aim.floors)
        )
        scales *= aim.weights * np.sqrt(FAR_OFF / np.maximum(FAR_OFF, np.abs(errors)))
        spent = aim.costs @ rates
        joint = np.linalg.norm(scales, axis=0)
        for _ in range(MOST_REFUSALS):
            rows = np.vstack([joint[:, None] * now.slopes, 2 * spent * aim.costs, caution * now.growth])
            changes = np.concatenate(
                [-np.sum(scales**2 * gaps, axis=0) / joint, [-(spent**2)], np.zeros(len(now.growth))]
            )
            tried = solved(rows, changes, rates, aim.free, STEADINESS * caution * (len(rates) < len(joint)))
            after = aim.misfit(tried, model.misses(tried))
            if after < before:
                break
            caution *= 4
        else:
            break
        rates, caution = tried, caution / 2
        if after > (1 - LEAST_GAIN) * before:
            break
    return rates


def solved(
    rows: Matrix, changes: Vector, rates: Vector, free: NDArray[np.bool_], steadiness: float = 0
) -> Vector:
    """The rates whose change, times `rows`, is nearest to `changes`."""
    norms = np.linalg.norm(rows[:, free], axis=0) + 1e-12
    scaled, wanted = rows[:, free] / norms, changes + rows[:, free] @ rates[free]
    if steadiness:  # many rates fit alike, and a leap among them would waste what was measured
        scaled = np.vstack([scaled, steadiness * np.eye(len(norms))])
        wanted = np.concatenate([wanted, steadiness * norms * rates[free]])
    found = rates.copy()
    with suppress(RuntimeError, np.linalg.LinAlgError):  # nnls may cycle, and the step is then refused
        found[free] = nnls(scaled, wanted, maxiter=50 * len(norms))[0] / norms
    return found
