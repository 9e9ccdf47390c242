"""Gathers the counts of one run that may be divided by one another."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from calib.core.errors import BadInput
from calib.counters.perf_stat.events import MEANINGS, event_named
from calib.counters.perf_stat.rows import Row

# An interval and a CPU.
Cell = tuple[str, str]
# Any program that ran has some of these events, so a zero means that the counter does not work.
NEVER_ZERO = ("cycles", "instructions", "branches", "loads", "loads_on_intel", "stores", "slots")
# Two scaled counts of one event are refused if they differ by over AGREEMENT, and noted if by over CLOSE.
AGREEMENT, CLOSE = 0.1, 0.01


@dataclass(frozen=True)
class Counts:
    """`cells` has the counts by what they mean. `running` is the least share of the run that any covered."""

    cells: Mapping[str, Mapping[Cell, int]]
    running: float
    copies_differ: bool

    def has(self, *meanings: str) -> bool:
        return all(meaning in self.cells for meaning in meanings)

    def ratio(self, parts: Iterable[str], wholes: Iterable[str] = ("instructions",)) -> float | None:
        """Over the cells that have them all: a multiplexed event may miss a whole interval."""
        above, below = ([self.cells.get(meaning, {}) for meaning in side] for side in (parts, wholes))
        common = set(below[0]).intersection(*above, *below)
        part, whole = (sum(each[cell] for each in side for cell in common) for side in (above, below))
        return part / whole if whole else None


def counts_of(rows: Iterable[Row]) -> Counts:
    """`rows` are of one core type and privilege."""
    copies: dict[str, dict[Cell, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if (event := event_named(row.event)) and row.count is not None and (row.count or row.running):
            copies[event.name][row.time, row.place].append(row)
    cells: dict[str, dict[Cell, int]] = {}
    running, copies_differ = 1.0, False
    for name, meaning in MEANINGS.items():
        if name not in copies or meaning in cells:
            continue
        counted = {cell: [row.count or 0 for row in same] for cell, same in copies[name].items()}
        least, most = (sum(map(pick, counted.values())) for pick in (min, max))
        if most - least > AGREEMENT * most:
            if meaning in ("cycles", "instructions"):
                raise BadInput(
                    f"one run has two counts of {meaning} that disagree, {least} and {most}",
                    "count one run, cgroup and core type in a file, with each event once",
                )
        elif most or meaning not in NEVER_ZERO:
            cells[meaning] = {cell: same[0] for cell, same in counted.items()}
            copies_differ |= most - least > CLOSE * most
            running = min(running, sum(same[0].running for same in copies[name].values()) / len(counted))
    return Counts(cells, running, copies_differ)
