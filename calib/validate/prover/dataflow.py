"""Who waits for whom: def-use along a path through a listing, and the chains that it forms."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property

from calib.core.listing import Instruction
from calib.validate.prover.graph import closure


class Dataflow:
    """`path` holds indexes into `code`, and a step is a position in it. Members go by their index.

    `inputs` has, for each step, the step that wrote each place that it reads. In a path that `repeats`, as a
    loop's body does, a writer that is not earlier is one of the trip before.
    """

    def __init__(self, code: Sequence[Instruction], path: Sequence[int], repeats: bool = False) -> None:
        self.code, self.path = code, path
        writer: dict[str, int] = {}
        for _ in range(1 + repeats):
            self.inputs: list[dict[str, int]] = []
            for step, at in enumerate(path):
                reads, writes = self._places(code[at])
                self.inputs.append({place: writer[place] for place in reads if place in writer})
                for place in writes:
                    writer[place] = step

    def _places(self, instruction: Instruction) -> tuple[frozenset[str], frozenset[str]]:
        """What it reads and what it writes. Memory at an address that never changes counts as a register."""
        reads, writes, address = instruction.reads, instruction.writes, instruction.address
        if address and not address.registers & self._written:
            slot = {f"[{address.base}+{address.index}+{address.displacement}]"}
            reads = reads | slot if instruction.access in ("load", "update") else reads
            writes = writes | slot if instruction.access in ("store", "update") else writes
        # A write under a predicate may leave the old value, and so counts as reading it too.
        return reads | writes if instruction.guard else reads, writes

    @cached_property
    def _written(self) -> set[str]:
        return {place for at in self.path for place in self.code[at].writes}

    @cached_property
    def _users(self) -> list[list[int]]:
        users: list[list[int]] = [[] for _ in self.path]
        for step, inputs in enumerate(self.inputs):
            for source in inputs.values():
                users[source].append(step)
        return users

    def steps(self, members: Container[int]) -> list[int]:
        return [step for step, at in enumerate(self.path) if at in members]

    def upstream(self, steps: Iterable[int]) -> set[int]:
        """Every step that one of `steps` waits for."""
        sources = (source for step in steps for source in self.inputs[step].values())
        return closure(sources, lambda step: self.inputs[step].values())

    def downstream(self, steps: Iterable[int]) -> set[int]:
        """Every step that waits for one of `steps`."""
        return closure((user for step in steps for user in self._users[step]), self._users.__getitem__)

    def around(self, members: Container[int]) -> tuple[set[int], set[int]]:
        """The other instructions that feed or use `members`, and those that lie between two of them."""
        own = set(self.steps(members))
        if len(own) == len(self.path):
            return set(), set()
        feeding, using = self.upstream(own) - own, self.downstream(own) - own
        return {self.path[step] for step in feeding | using}, {self.path[step] for step in feeding & using}

    def isolated(self, members: Container[int]) -> set[int]:
        """Those of `members` that no other one feeds or directly uses."""
        own = set(self.steps(members))
        links = [(step, source) for step in own for source in self.inputs[step].values() if source in own]
        return {self.path[step] for step in own} - {self.path[step] for link in links for step in link}

    def longest(self, members: Container[int]) -> int:
        """The most of `members` that any one chain passes through."""
        return max(self._deepen([0] * len(self.path), members, 0), default=0)

    def longest_recurrence(self) -> int:
        """The most instructions on a chain that leads from one of them to itself in the next trip."""
        unreached = -len(self.path) - 1

        def way_round(start: int) -> int:
            depths = [unreached] * len(self.path)
            depths[start] = 0
            return self._deepen(depths, self.path, unreached)[start]

        carried = {
            source for step, each in enumerate(self.inputs) for source in each.values() if source >= step
        }
        return max([0, *map(way_round, carried)])

    def _deepen(self, depths: list[int], members: Container[int], without_inputs: int) -> list[int]:
        """From each step's depth in the trip before, its depth in this one: only `members` add to it."""
        for step, (at, inputs) in enumerate(zip(self.path, self.inputs, strict=True)):
            deepest = max(map(depths.__getitem__, inputs.values())) if inputs else without_inputs
            depths[step] = deepest + (at in members)
        return depths

    def is_constant(self, step: int) -> bool:
        """Whether it makes the same value on every trip, from nothing that the path makes."""
        return not self.inputs[step] and self.code[self.path[step]].access == "none"
