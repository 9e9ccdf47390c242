"""Reads the file that `tool/counters.c` writes for each program that a process runs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from calib.clone.tracer.records import Numbers

# The fields of the counter `record`, and the mode that is studied in full.
MODE, SLICE, STARTED, ENDED, PROCESSOR, ENDING, PACE = range(1, 8)
FULL = 2
Places = NDArray[np.intp]


@dataclass(frozen=True)
class Records:
    """A sparse table, with a row for each record. `columns` has each counter's, and `sampled` names some."""

    columns: dict[str, slice]
    sampled: frozenset[str]
    count: int
    row: Places
    column: NDArray[np.uint16]
    value: Numbers

    def table(self, name: str) -> Numbers:
        """One counter in full."""
        span = self.columns[name]
        inside = np.flatnonzero((self.column >= span.start) & (self.column < span.stop))
        table = np.zeros((self.count, span.stop - span.start))
        table[self.row[inside], self.column[inside] - span.start] = self.value[inside]
        return table

    def summed(self, rows: Places, weights: Numbers) -> dict[str, Numbers]:
        """Over rows that follow one another, each with its weight."""
        part = slice(*np.searchsorted(self.row, (rows[0], rows[-1] + 1)))
        width = max(span.stop for span in self.columns.values())
        total = np.bincount(self.column[part], self.value[part] * weights[self.row[part] - rows[0]], width)
        return {name: np.asarray(total[span], np.float64) for name, span in self.columns.items()}


def read_records(path: Path) -> Records | None:
    """None if it has none. A record that was cut short is left out."""
    names, _, body = path.read_bytes().partition(b"\n")
    words = np.frombuffer(body, "<u8", len(body) // 8)
    ends = np.flatnonzero(words == 0)
    if not ends.size:
        return None
    columns, sampled, first = {}, set(), 0
    for name, count, kind in (each.split(":") for each in names.decode().split()):
        columns[name] = slice(first, first := first + int(count))
        sampled |= {name} if int(kind) else set()
    words, row = words[: ends[-1] + 1], np.repeat(np.arange(ends.size), np.diff(ends, prepend=-1))
    return Records(
        columns, frozenset(sampled), ends.size, row, words.astype(np.uint16), (words >> 16).astype(float)
    )
