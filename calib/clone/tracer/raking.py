"""Weighs samples so that they agree with what is known of the whole run."""

import numpy as np

from calib.clone.tracer.raw import Places
from calib.clone.tracer.records import Numbers

RARE = 2e-5  # events an instruction, below which a gauge says little
STIFFNESS = 0.01  # how much of a gauge's error is left, rather than bend the weights further
STEPS = 12


def calibrated(weights: Numbers, gauges: Numbers, groups: Places, stiffness: float = STIFFNESS) -> Numbers:
    """The nearest positive weights with which the windows' gauges add up to the whole's, or nearly (raking).

    The first gauge is the instructions, and each group keeps its own. Rows with no weight are not windows.
    """
    kept = np.isin(groups, groups[weights > 0])
    windows = np.flatnonzero(weights)
    if not windows.size:
        return weights
    totals, lengths = gauges[kept].sum(axis=0), gauges[windows, 0]
    scale = totals / totals[0] + RARE
    rates, goal = gauges[windows] / lengths[:, None] / scale, totals / totals[0] / scale
    names, group = np.unique(groups[windows], return_inverse=True)
    members = np.eye(names.size)[group].T
    parts = np.bincount(groups, gauges[:, 0])[names] / totals[0]
    before = np.log(weights[windows] * lengths)

    def tilted(tilt: Numbers) -> tuple[Numbers, float]:
        """Each window's share of the run, and the convex cost whose least is sought."""
        logs = before + rates @ tilt
        sums = np.logaddexp.reduceat(logs, np.searchsorted(group, np.arange(names.size)))
        cost = parts @ sums - goal @ tilt + stiffness / 2 * tilt @ tilt
        return np.exp(logs - sums[group]) * parts[group], float(cost)

    tilt = np.zeros(goal.size)
    shares, cost = tilted(tilt)
    for _ in range(STEPS):
        within = rates - ((members * shares) @ rates / parts[:, None])[group]
        curvature = (within.T * shares) @ within + stiffness * np.eye(goal.size)
        step = np.linalg.solve(curvature, goal - shares @ rates - stiffness * tilt)
        while tilted(tilt + step)[1] > cost + 1e-9:
            step /= 2
        tilt += step
        shares, cost = tilted(tilt)
    found = np.zeros(weights.size)
    found[windows] = np.maximum(shares, 1e-12) * totals[0] / lengths
    return found
