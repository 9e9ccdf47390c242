"""Finds what no program's causes could be, in a profile that was damaged or edited."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from calib.core import causes
from calib.core.causes import Causes, Misses, Phase, Reuse

MOST_INSTRUCTIONS = 10**16
MOST_RATE = 10_000  # an instruction may make several accesses
SLACK = 0.01  # for rounding


def faults_in(found: Causes) -> Iterator[str]:
    if not 1 <= len(found.phases) <= causes.MOST_PHASES:
        yield f"causes.phases has {len(found.phases)} entries, and not 1 to {causes.MOST_PHASES}"
    yield from _outside("causes.sampled", [found.sampled], 1)
    for number, phase in enumerate(found.phases):
        yield from (f"causes.phases[{number}].{fault}" for fault in _in_phase(phase))


def _in_phase(phase: Phase) -> Iterator[str]:
    if not 0 < phase.instructions <= MOST_INSTRUCTIONS:
        yield f"instructions cannot be {phase.instructions:g}"
    for side, reuses in (("code", phase.code), ("data", phase.data)):
        if tuple(each.line for each in reuses) != causes.LINES:
            yield f"{side} must have lines of {', '.join(map(str, causes.LINES))} bytes, in that order"
            return
        for number, reuse in enumerate(reuses):
            yield from (f"{side}[{number}].{fault}" for fault in _in_reuse(reuse))
    for kind, misses in (("near", phase.near), ("far", phase.far)):
        yield from (f"{kind}.{fault}" for fault in _in_misses(misses))
    for name in ("conditional", "indirect"):
        yield from _in_row(f"branches.{name}", getattr(phase.branches, name), len(causes.HISTORIES), 1000)
        yield from _outside(f"branches.simple_{name}", [getattr(phase.branches, f"simple_{name}")], 1000)
    yield from _outside("work.mix", list(phase.work.mix.values()), MOST_RATE / 1000)
    yield from _in_row("work.dependencies", phase.work.dependencies, len(causes.DEPENDENCY_DISTANCES), 1)
    yield from _in_row("work.cycles", phase.work.cycles, len(causes.WINDOWS), 100)
    yield from _outside("counts", list(phase.counts.values()), MOST_RATE)
    if not 1 <= len(phase.threads) <= causes.MOST_THREADS:
        yield f"threads has {len(phase.threads)} entries, and not 1 to {causes.MOST_THREADS}"
    yield from _outside("threads", phase.threads, 1)
    if abs(sum(phase.threads) - 1) > SLACK:
        yield f"threads add up to {sum(phase.threads):g}, and not to 1"


def _in_reuse(reuse: Reuse) -> Iterator[str]:
    yield from _outside("first", [reuse.first], MOST_RATE)
    if len(reuse.beyond) > len(causes.DISTANCES):
        yield f"beyond has {len(reuse.beyond)} entries, and not at most {len(causes.DISTANCES)}"
    yield from _in_curve("beyond", (*reuse.beyond, reuse.first))
    rows = len(causes.set_counts(reuse.line)) if reuse.line in causes.SET_LINES else 0
    if len(reuse.sets) != rows and reuse.sets:
        yield f"sets has {len(reuse.sets)} rows, and not {rows}"
    for number, row in enumerate(reuse.sets):
        if len(row) != causes.MOST_WAYS:
            yield f"sets[{number}] has {len(row)} entries, and not {causes.MOST_WAYS}"
        yield from _in_curve(f"sets[{number}]", row)


def _in_misses(misses: Misses) -> Iterator[str]:
    yield from _outside("rate", [misses.rate], MOST_RATE)
    for name in causes.SHARES:
        yield from _outside(name, [getattr(misses, name)], 1)
    if misses.shared_read + misses.shared_written > 1 + SLACK:
        yield "shared_read and shared_written add up to over 1"
    yield from _in_row("serial", misses.serial, len(causes.WINDOWS), 1)


def _in_curve(name: str, misses: Sequence[float]) -> Iterator[str]:
    yield from _outside(name, misses, MOST_RATE)
    for smaller, larger in pairwise(misses):
        if larger > smaller * (1 + SLACK) + 1e-9:
            yield f"{name} rises from {smaller:g} to {larger:g}, though a larger cache cannot miss more"


def _in_row(name: str, row: Sequence[float], length: int, most: float) -> Iterator[str]:
    """An empty one was not counted."""
    if row and len(row) != length:
        yield f"{name} has {len(row)} entries, and not {length}"
    yield from _outside(name, row, most)


def _outside(name: str, values: Sequence[float], most: float) -> Iterator[str]:
    return (f"{name} cannot hold {each:g}" for each in values if not 0 <= each <= most * (1 + SLACK))
