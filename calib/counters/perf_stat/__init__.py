"""Reads what `perf stat` prints: lines become rows, rows become runs, and a run becomes metrics."""

from calib.counters.perf_stat.reading import SOURCE, reading_of
from calib.counters.perf_stat.runs import is_perf_stat, perf_runs

__all__ = ["SOURCE", "is_perf_stat", "perf_runs", "reading_of"]
