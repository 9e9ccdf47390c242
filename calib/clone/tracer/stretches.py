"""Estimates what a long run skipped, from the stretches in which everything was counted."""

import numpy as np

from calib.clone.tracer.raking import calibrated
from calib.clone.tracer.raw import PACE, SLICE, Places, Records
from calib.clone.tracer.records import Numbers

# The columns that only the stretches have. The others are counted throughout.
ESTIMATED = {"missed": [0, 1], "mispredicted": [1], "gauged": [*range(7), 9, 10]}
STIFFNESS = 3e-4  # stretches are many, and more alike than windows


def completed(records: Records, groups: Places, are_apart: bool) -> dict[str, Numbers]:
    """ESTIMATED's tables, whose skipped rows bring each group up to the weighted sum of its stretches."""
    tables = {name: records.table(name) for name in ESTIMATED}
    fields, executed = records.table("record"), records.table("executed")
    lengths, slices, is_skipped = executed[:, 0], fields[:, SLICE].astype(np.intp), fields[:, PACE] > 0
    if not is_skipped.any():
        return tables
    counted, is_sparse = lengths * ~is_skipped, np.isin(slices, slices[is_skipped])
    weights = (counted > 0) * (np.bincount(slices, lengths) / np.bincount(slices, counted).clip(1))[slices]
    known = [np.delete(tables[name], columns, axis=1) for name, columns in ESTIMATED.items()]
    gauges = np.hstack([executed, records.table("sifted"), *known])
    for together in [groups == each for each in np.unique(groups)] if are_apart else [is_sparse]:
        rows = np.flatnonzero(together & is_sparse)
        weights[rows] = calibrated(weights[rows], gauges[rows], groups[rows], STIFFNESS)
    for group in np.unique(groups[is_skipped]):
        inside = (groups == group) & is_sparse
        skipped, rows = np.flatnonzero(inside & is_skipped), np.flatnonzero(inside & (counted > 0))
        others = weights[rows] - 1
        if not rows.size:  # it ended before its first stretch
            rows = np.flatnonzero(counted[: skipped[0]])[-3:]
            others = np.full(rows.size, lengths[skipped].sum() / max(1, lengths[rows].sum()))
        shares = lengths[skipped] / max(1, lengths[skipped].sum())
        for name, columns in ESTIMATED.items():
            rest = others @ tables[name][np.ix_(rows, columns)]
            tables[name][np.ix_(skipped, columns)] = np.outer(shares, rest)
    return tables
