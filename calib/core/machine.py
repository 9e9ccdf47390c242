"""What the operating system or the driver says about the machine that runs the benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

ABSENT = "none"  # the device of a machine whose code is only proved or packed


@dataclass(frozen=True)
class Machine:
    """`core` is where benchmarks run, and the tuples list the other logical CPUs that a method may use.

    `peers` has one thread of every other core of the same kind, and `siblings` the rest of `core` itself.
    `cores_withheld` counts the cores that this process may not use.
    `other_nodes` are the other NUMA nodes that have both CPUs and memory, the farthest first.
    Of them and `node`, `unusable_nodes` can give this process no memory.
    `facts` are the reported figures, by the names in its back end's `language`.
    For an unlisted core, `free_no_op_rate` is a floor.
    In a `simulator`, which it names, methods keep their runs short.
    """

    arch: str
    device: str
    features: frozenset[str]
    microarchitecture: str = ""
    free_no_op_rate: int = 0
    scalable_vector_bytes: int = 0
    core: int = 0
    peers: tuple[int, ...] = ()
    cores_withheld: int = 0
    siblings: tuple[int, ...] = ()
    node: int = 0
    other_nodes: tuple[int, ...] = ()
    unusable_nodes: tuple[int, ...] = ()
    facts: Mapping[str, float] = field(default_factory=dict)
    simulator: str = ""
