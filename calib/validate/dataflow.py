"""Who waits for whom in a loop, within a trip and from one trip to the next."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from calib.core.listing import Instruction


class Edge(NamedTuple):
    """An input, made by the instruction at `source`. A `carried` one comes from the trip before."""

    source: int
    place: str
    carried: bool


class Dataflow:
    """A value that nothing in the loop writes has no edge. A fixed memory slot counts as a register."""

    def __init__(self, body: Sequence[Instruction]) -> None:
        self.body = body
        self._changing = frozenset(register for instruction in body for register in instruction.writes)
        self.inputs: list[list[Edge]] = []
        self._users: dict[int, list[int]] = defaultdict(list)

        writer = {place: (i, True) for i, held in enumerate(body) for place in self._written(held)}
        for i, instruction in enumerate(body):
            places = [place for place in self._read(instruction) if place in writer]
            self.inputs.append([Edge(writer[place][0], place, writer[place][1]) for place in places])
            for place in places:
                self._users[writer[place][0]].append(i)
            for place in self._written(instruction):
                writer[place] = (i, False)

    def downstream(self, sources: Iterable[int]) -> set[int]:
        """Every instruction that waits for one of `sources`."""
        reached: set[int] = set()
        pending = list(sources)
        while pending:
            fresh = set(self._users.get(pending.pop(), ())) - reached
            reached |= fresh
            pending.extend(fresh)
        return reached

    def longest_recurrence(self) -> int:
        """The most instructions on a chain that leads from one of them to itself in the next trip."""
        return max(
            map(self._way_round, {e.source for edges in self.inputs for e in edges if e.carried}), default=0
        )

    def _way_round(self, start: int) -> int:
        depth: dict[int, int] = {}
        for at, edges in enumerate(self.inputs[: start + 1]):
            before = [depth[edge.source] for edge in edges if not edge.carried and edge.source in depth]
            if before or any(edge.carried and edge.source == start for edge in edges):
                depth[at] = 1 + max(before, default=0)
        return depth.get(start, 0)

    def is_constant(self, at: int) -> bool:
        """Whether the instruction makes the same value on every trip, from nothing that the loop makes."""
        return not self.inputs[at] and self.body[at].access == "none"

    def _read(self, instruction: Instruction) -> Iterable[str]:
        loads = instruction.access in ("load", "update")
        return (*sorted(instruction.reads), *self._slot(instruction)) if loads else sorted(instruction.reads)

    def _written(self, instruction: Instruction) -> Iterable[str]:
        stores = instruction.access in ("store", "update")
        return (*instruction.writes, *self._slot(instruction)) if stores else instruction.writes

    def _slot(self, instruction: Instruction) -> tuple[str, ...]:
        address = instruction.address
        if address is None or address.registers & self._changing:
            return ()
        return (f"[{address.base}+{address.index}+{address.displacement}]",)
