"""Joins a program's records into intervals, and weighs its windows so that they stand for the whole."""

from collections.abc import Iterator, Sequence

import numpy as np

from calib.clone.tracer.curves import own_and_seen
from calib.clone.tracer.raking import calibrated
from calib.clone.tracer.raw import ENDED, FULL, MODE, PACE, SLICE, STARTED, Places, Records
from calib.clone.tracer.records import Counts, Interval, Numbers
from calib.clone.tracer.stretches import completed
from calib.core.causes import LINES, PAGE
from calib.core.profile import Geometry


def intervals_of(
    records: Records, geometry: Geometry, cuts: Sequence[int], least: float
) -> Iterator[Interval]:
    """With no cuts there are up to 64, none much shorter than `least` instructions but the last."""
    fields, lengths = records.table("record"), records.table("executed")[:, 0]
    slices, studied = fields[:, SLICE].astype(np.intp), lengths * (fields[:, MODE] == FULL)
    slice_lengths, slice_studied = np.bincount(slices, lengths), np.bincount(slices, studied)
    starts = (np.cumsum(slice_lengths) - slice_lengths)[slices]
    if cuts:
        groups = np.searchsorted(cuts, starts, side="right")
    else:
        length = 2 ** np.ceil(np.log2(max(lengths.sum() / 63, least, 1)))
        count = max(1, round(lengths.sum() / length))
        groups = np.minimum((starts + slice_lengths[slices] / 2) // length, count - 1).astype(np.intp)
    is_sampled = (slice_studied < slice_lengths)[slices]
    weights = (studied > 0) * slice_lengths[slices] / np.maximum(slice_studied[slices], 1)
    tables, skipped = completed(records, groups, bool(cuts)), lengths * (fields[:, PACE] > 0)
    if is_sampled.any():
        gauges = _gauges(records, tables)
        # What is cut apart is read apart.
        for together in [groups == each for each in np.unique(groups)] if cuts else [is_sampled]:
            rows = np.flatnonzero(together & is_sampled)
            weights[rows] = calibrated(weights[rows], gauges[rows], groups[rows])
    for group in np.unique(groups[lengths > 0]):
        rows = np.flatnonzero(groups == group)
        exact = records.summed(rows, np.ones(rows.size))
        exact |= {name: table[rows].sum(axis=0) for name, table in tables.items()}
        scaled = records.summed(*_windows(rows, weights, studied, lengths[rows].sum()))
        counts = {name: (scaled if name in records.sampled else exact)[name].copy() for name in exact}
        counts["first_in_windows"] = scaled["first"].copy()
        counts["own_and_seen"] = own_and_seen(exact, scaled, geometry)
        del counts["record"]
        start_s, end_s = fields[rows[0], STARTED] / 1e6, fields[rows[-1], ENDED] / 1e6
        yield Interval(counts, start_s, end_s, int(studied[rows].sum()), int(skipped[rows].sum()))


def _gauges(records: Records, tables: Counts) -> Numbers:
    """What is known both for the windows and for the whole run."""
    first = records.table("first").reshape(records.count, -1, len(LINES))[
        :, :, [LINES.index(64), LINES.index(PAGE)]
    ]
    return np.hstack([records.table("executed"), *tables.values(), first.reshape(records.count, -1)])


def _windows(rows: Places, weights: Numbers, studied: Numbers, length: float) -> tuple[Places, Numbers]:
    """An interval that ended before its first window takes the one before it."""
    if not studied[rows].any() and studied[: rows[0]].any():
        rows = np.flatnonzero(studied[: rows[0]])[-1:]
    return rows, weights[rows] * length / max(1.0, float(weights[rows] @ studied[rows]))
