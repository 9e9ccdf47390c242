"""Turns the tracer's counts of branches, work and kinds of miss into rates."""

import numpy as np

from calib.clone.tracer.records import Counts, Numbers
from calib.core.causes import DEPENDENCY_DISTANCES, HISTORIES, WINDOWS, Branches, Misses, Work

# In the order of the tool's counters.
EXECUTED = ("load", "store", "conditional", "indirect")
MIX = ("integer", "vector", "multiply", "float", "divide", "float_divide", "call", "taken")
CORES = ("hit", "near", "far")


def branches_of(counts: Counts) -> Branches:
    thousands = max(counts["executed"][0], 1) / 1000
    by_history = counts["mispredicted_with_history"].reshape(-1, len(HISTORIES)) / thousands
    conditional, indirect = by_history.tolist()
    return Branches(tuple(conditional), tuple(indirect), *(counts["mispredicted"] / thousands).tolist())


def work_of(counts: Counts) -> Work:
    *kinds, studied = counts["mix"][-len(MIX) - 1 :].tolist()
    instructions, *executed = counts["executed"].tolist()
    mix = {name: count / max(instructions, 1) for name, count in zip(EXECUTED, executed, strict=True)}
    if not studied:
        return Work(mix)
    mix |= {name: count / studied for name, count in zip(MIX, kinds, strict=True)}
    within = counts["dependencies"].cumsum()
    dependencies = within[list(DEPENDENCY_DISTANCES)] / within[-1]
    return Work(mix, tuple(dependencies.tolist()), tuple((_times(counts, "hit") / studied).tolist()))


def misses_of(counts: Counts, kind: str) -> Misses:
    """`kind` is `near` or `far`. The sample divides the exact count of misses between the two."""
    traits = counts["miss_traits"].reshape(2, -1)
    missed, strided, stored, written = traits[CORES.index(kind) - 1].tolist()
    if not missed:
        return Misses()
    rate = 1000 * counts["missed"][1] / counts["executed"][0] * missed / traits[:, 0].sum()
    loads = counts["load_misses"][CORES.index(kind)]
    serial = np.minimum(_times(counts, kind) / loads, 1).tolist() if loads else ()
    return Misses(float(rate), strided / missed, stored / missed, min(written / missed, 1), tuple(serial))


def _times(counts: Counts, core: str) -> Numbers:
    return counts["times"].reshape(len(WINDOWS), -1)[:, CORES.index(core)]
