"""Puts things after what they depend on."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def dependencies_first(graph: Mapping[Node, Iterable[Node]]) -> tuple[list[Node], list[list[Node]]]:
    """The graph's keys, in their own order but for dependencies, and cycles that share no node.

    A dependency that is not a key is ignored. Unlike graphlib, this keeps the order and finds every
    separate cycle.
    """
    order: dict[Node, None] = {}
    cycles: list[list[Node]] = []
    for root in graph:
        if root in order:
            continue
        path, pending, depths = [root], [iter(graph[root])], {root: 0}
        reported_depth = -1
        while path:
            for node in pending[-1]:
                if node in depths:
                    if depths[node] > reported_depth:
                        cycles.append(path[depths[node] :])
                        reported_depth = len(path) - 1
                elif node in graph and node not in order:
                    depths[node] = len(path)
                    path.append(node)
                    pending.append(iter(graph[node]))
                    break
            else:
                pending.pop()
                del depths[path[-1]]
                order[path.pop()] = None
                reported_depth = min(reported_depth, len(path) - 1)
    return list(order), cycles


def cycle_text(cycle: list[str]) -> str:
    shown = cycle if len(cycle) <= 8 else [*cycle[:4], "...", *cycle[-3:]]
    return " -> ".join([*shown, cycle[0]])
