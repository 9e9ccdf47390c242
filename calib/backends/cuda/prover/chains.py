"""Who waits for whom along a region's path."""

from collections.abc import Container

from calib.backends.cuda.prover.region import Region


class Chains:
    """A write under a predicate may leave the old value, and so counts as reading it too."""

    def __init__(self, region: Region) -> None:
        self._path = region.path
        self._inputs: list[list[int]] = []
        writer: dict[str, int] = {}
        for step, at in enumerate(region.path):
            instruction = region.code[at]
            places = instruction.reads | instruction.writes if instruction.guard else instruction.reads
            self._inputs.append([writer[place] for place in places if place in writer])
            for place in instruction.writes:
                writer[place] = step

    def length(self, members: Container[int]) -> int:
        """How often `members` run along the path."""
        return sum(at in members for at in self._path)

    def longest(self, members: Container[int]) -> int:
        """The most of `members` that any one chain passes through."""
        return max(self._depths(members), default=0)

    def around(self, members: Container[int]) -> tuple[set[int], set[int], set[int]]:
        """The other instructions that feed `members`, that lie between two of them, and that use them."""
        follows = self._depths(members)
        feeds = [False] * len(self._path)
        for step in reversed(range(len(self._path))):
            if feeds[step] or self._path[step] in members:
                for source in self._inputs[step]:
                    feeds[source] = True
        others = [(at, feeds[n], follows[n]) for n, at in enumerate(self._path) if at not in members]
        return (
            {at for at, before, _ in others if before},
            {at for at, before, after in others if before and after},
            {at for at, _, after in others if after},
        )

    def isolated(self, members: Container[int]) -> set[int]:
        """Those of `members` that no other one feeds or directly uses."""
        linked = set()
        for at, inputs in zip(self._path, self._inputs, strict=True):
            sources = [self._path[step] for step in inputs if self._path[step] in members]
            if sources and at in members:
                linked.update([at, *sources])
        return {at for at in self._path if at in members} - linked

    def _depths(self, members: Container[int]) -> list[int]:
        depths: list[int] = []
        for at, inputs in zip(self._path, self._inputs, strict=True):
            depths.append((max(map(depths.__getitem__, inputs)) if inputs else 0) + (at in members))
        return depths
