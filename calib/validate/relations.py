"""Proves each kind of relation that a claim can state."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle

from calib.core.claim import Apart, Chained, Feeds, Occupies, Recurs, Relation, Repeats, Separated, Sweeps
from calib.core.listing import Instruction
from calib.validate.dataflow import Dataflow, Edge
from calib.validate.loop import Disproved

Members = Mapping[str, Sequence[int]]


def prove_relation(relation: Relation, members: Members, flow: Dataflow) -> None:
    match relation:
        case Chained():
            _chained(relation, [at for group in relation.groups for at in members[group]], flow)
        case Apart():
            _apart(relation, members, flow)
        case Feeds():
            _feeds(relation, members, flow)
        case Sweeps():
            _sweeps(relation, members[relation.group], flow)
        case Separated():
            _separated(relation, members[relation.group], len(flow.body))
        case Occupies():
            size = sum(flow.body[at].size for at in members[relation.group])
            if size != relation.bytes:
                raise Disproved(f"the loop's code is {size:,} bytes, not {relation.bytes:,}")
        case Repeats():
            for instruction, opcode in zip(flow.body, cycle(relation.opcodes)):
                if instruction.opcode != opcode:
                    raise Disproved(f"`{instruction.text}` stands where `{opcode}` should")
        case Recurs():
            if (length := flow.longest_recurrence()) != relation.length:
                raise Disproved(f"the longest chain holds {length} instructions, not {relation.length}")


def _chained(claim: Chained, links: list[int], flow: Dataflow) -> None:
    on_chain = set(links)
    previous = {at: _link(at, on_chain, claim, flow) for at in links}
    if len({edge.source for edge in previous.values()}) != len(links):
        raise Disproved("the chain forks, so some results are never waited for")
    lengths: Counter[int] = Counter()
    while previous:
        at, length, trips = next(iter(previous)), 0, 0
        while at in previous:
            edge = previous.pop(at)
            at, length, trips = edge.source, length + 1, trips + edge.carried
        if trips != 1:
            raise Disproved(f"a chain takes {trips} trips to come round, so its parts overlap")
        lengths[length] += 1
    if lengths != {len(links) // claim.chains: claim.chains}:
        found = " and ".join(f"{count} of length {length}" for length, count in sorted(lengths.items()))
        raise Disproved(f"the chains are {found}, not {claim.chains} of length {len(links) // claim.chains}")


def _link(at: int, on_chain: set[int], claim: Chained, flow: Dataflow) -> Edge:
    """The one input by which the instruction waits for the link before it."""
    instruction = flow.body[at]
    waits = [edge for edge in flow.inputs[at] if edge.source in on_chain or not flow.is_constant(edge.source)]
    for edge in waits:
        if edge.source not in on_chain:
            raise Disproved(f"`{flow.body[edge.source].text}` is added to the chain")
    if not waits:
        raise Disproved(f"`{instruction.text}` waits for no earlier result")
    if len({edge.source for edge in waits}) > 1:
        raise Disproved(f"`{instruction.text}` joins two chains")
    if all(edge.place in instruction.addends for edge in waits):
        raise Disproved(f"`{instruction.text}` is chained only through its addend")
    address = instruction.address
    if claim.through_address and not (
        address and address.base == waits[0].place and not address.index and not address.displacement
    ):
        raise Disproved(f"`{instruction.text}` is not chained through a plain base register")
    return waits[0]


def _apart(claim: Apart, members: Members, flow: Dataflow) -> None:
    waiting = flow.downstream(members[claim.source]).intersection(members[claim.group])
    if waiting:
        raise Disproved(f"`{flow.body[min(waiting)].text}` waits for an earlier {claim.source}")


def _feeds(claim: Feeds, members: Members, flow: Dataflow) -> None:
    unused = set(members[claim.source])
    for at in members[claim.group]:
        instruction = flow.body[at]
        edges = [edge for edge in flow.inputs[at] if edge.source in unused]
        if claim.through_address:
            edges = [edge for edge in edges if _in_address(edge.place, instruction)]
        if not edges:
            raise Disproved(f"`{instruction.text}` does not take a {claim.source} of its own")
        unused -= {edge.source for edge in edges}


def _in_address(register: str, instruction: Instruction) -> bool:
    return instruction.address is not None and register in instruction.address.registers


def _sweeps(claim: Sweeps, accesses: Sequence[int], flow: Dataflow) -> None:
    spans = defaultdict(list)
    for at in accesses:
        instruction = flow.body[at]
        if instruction.address is None or instruction.address.index:
            raise Disproved(f"`{instruction.text}` does not walk an array")
        spans[instruction.address.base].append((instruction.address.displacement, instruction.width))
    if len(spans) != claim.arrays:
        raise Disproved(f"the {claim.group}s walk {len(spans)} arrays, not {claim.arrays}")
    for base, parts in spans.items():
        width = parts[0][1]
        if sorted(parts) != [(offset, width) for offset in range(0, claim.bytes, width)]:
            raise Disproved(f"the {claim.group}s at {base} do not cover {claim.bytes} bytes once each")
        writers = [(at, held) for at, held in enumerate(flow.body) if base in held.writes]
        # A wrap-around may follow the step, as long as it can keep the stepped pointer.
        keeps = all(
            base in held.reads and held.access == "none" and at > accesses[-1] for at, held in writers
        )
        if not keeps or sum(held.step for _, held in writers) != claim.bytes:
            raise Disproved(f"{base} does not move on by {claim.bytes} bytes a trip")


def _separated(claim: Separated, marks: Sequence[int], length: int) -> None:
    for at, following in zip(marks, [*marks[1:], marks[0] + length], strict=True):
        if following - at - 1 != claim.by:
            raise Disproved(f"{following - at - 1} instructions follow a {claim.group}, not {claim.by}")
