"""A tape says which walk each visit is to. A trip along it makes one visit through each slot's lane."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from calib.clone.synthesis.designs import Vector
from calib.clone.synthesis.walks import Walk

Key = TypeVar("Key")
IDLE = -1  # a visit that stays in one line
GOLDEN = 0.6180339887


@dataclass(frozen=True)
class Tape:
    """`visits` has a walk's number, or IDLE. `trips` are in a thousand instructions, and give those `rates`.

    In code, a visit has `surprises` for a simple predictor: another walk than the last, or the end of a loop.
    """

    visits: Sequence[int]
    trips: float
    rates: Vector
    surprises: float = 0


def spread(counts: Mapping[Key, int]) -> list[Key]:
    """Each key as often as its count, and as evenly as can be."""
    turns = [
        ((turn + number * GOLDEN % 1) / count, number, key)
        for number, (key, count) in enumerate(counts.items(), 1)
        for turn in range(count)
    ]
    return [key for *_, key in sorted(turns, key=lambda each: each[:2])]


def tape_for(
    walks: Sequence[Walk],
    rates: Vector,
    lanes: Sequence[Mapping[int, float]],
    slots: Sequence[int],
    length: int,
) -> Tape:
    """`lanes` has, for each walk, the share of its visits that goes through each lane."""
    visited = np.array([each.visited for each in walks])
    wanted, loads = rates / visited, dict.fromkeys(slots, 0.0)
    for shares, rate in zip(lanes, wanted, strict=True):
        for lane, share in shares.items():
            loads[lane] += share * rate
    trips = max(load / slots.count(lane) for lane, load in loads.items())
    if not trips:
        return Tape([], 0, np.zeros(len(walks)))
    period = max(1, length // len(slots)) / trips
    # Rounding the running sum keeps the total of the slower walks right, and they are what large caches see.
    counts = np.diff(np.round(np.cumsum(wanted[::-1]) * period), prepend=0)[::-1].astype(int)
    visits_to = counts.tolist()
    bursts = {at: -(-count // walks[at].burst) for at, count in enumerate(visits_to) if count}
    queues: dict[int, list[int]] = {lane: [] for lane in loads}
    done, owed = dict.fromkeys(bursts, 0), dict.fromkeys(loads, 0.0)
    for at in spread(bursts):
        visits = (done[at] + 1) * visits_to[at] // bursts[at] - done[at] * visits_to[at] // bursts[at]
        done[at] += 1
        for lane, share in lanes[at].items():
            owed[lane] += share * visits
        lane = max(lanes[at], key=owed.__getitem__)
        owed[lane] -= visits
        queues[lane] += [at] * visits
    in_tape = max(-(-len(queue) // slots.count(lane)) for lane, queue in queues.items())
    tape, of_place = np.full(in_tape * len(slots), IDLE), np.tile(slots, in_tape)
    for lane, queue in queues.items():
        places = np.flatnonzero(of_place == lane)
        tape[places[np.arange(len(queue)) * len(places) // max(1, len(queue))]] = queue
    surprises = np.count_nonzero(np.diff(tape)) + counts @ [each.laps > 1 for each in walks]
    return Tape(tape.tolist(), in_tape / period, counts * visited / period, surprises / max(1, len(tape)))
