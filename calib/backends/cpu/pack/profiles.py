"""The machines for which a measure is planned differently, each with the conditions that tell it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from calib.backends.cpu.host import describe_absent
from calib.core.machine import Machine
from calib.isas.tables import architecture

# Stand-ins, from which a plan's CPUs and nodes can be read back as roles.
TEAMS = {(): "-", (1, 2): "peers", (1,): "nearest", (3,): "siblings"}
NODES = {(): "-", (0,): "local", (1,): "remote", (0, 1, 2): "all"}

Change = Callable[[Machine], Machine]


@dataclass(frozen=True)
class Profile:
    machine: Machine
    conditions: tuple[str, ...] = ()


@cache
def full_machine(arch: str) -> Machine:
    """It has every feature, and a CPU and a node in every role."""
    facts = {"page_size": architecture(arch).page_sizes[0], "l1i_size": 32 << 10}
    return replace(describe_absent(arch), peers=(1, 2), siblings=(3,), other_nodes=(1, 2), facts=facts)


def between(fact: str, low: float, high: float) -> str:
    return f"{fact}:{low:.6g}:{high:.6g}"


def profiles(arch: str, plan: Callable[[Machine], object]) -> list[Profile]:
    """`plan` gives equal answers for machines that can share a job, and None for one that has none."""
    found = [Profile(full_machine(arch))]
    for trait in _traits(arch):
        found = [each for profile in found for each in _split(profile, trait, plan)]
    return [each for profile in found for each in _by_features(profile, plan)]


def _traits(arch: str) -> list[dict[str, Change]]:
    def changing(**fields: object) -> Change:
        return lambda machine: replace(machine, **fields)  # type: ignore[arg-type]

    table, facts = architecture(arch), full_machine(arch).facts
    traits = [
        {between("peers", 1, math.inf): changing(), between("peers", 0, 0): changing(peers=())},
        {between("vector_bytes", n, n): changing(scalable_vector_bytes=n) for n in table.vector_lengths},
        {between("page_size", n, n): changing(facts={**facts, "page_size": n}) for n in table.page_sizes},
    ]
    return [trait for trait in traits if len(trait) > 1]


def _split(profile: Profile, trait: dict[str, Change], plan: Callable[[Machine], object]) -> list[Profile]:
    parts = [Profile(change(profile.machine), (*profile.conditions, name)) for name, change in trait.items()]
    first, *others = (plan(part.machine) for part in parts)
    return [profile] if all(other == first for other in others) else parts


def _by_features(
    profile: Profile, plan: Callable[[Machine], object], settled: frozenset[str] = frozenset()
) -> list[Profile]:
    """A tree of questions, each about a feature whose absence changes the plan."""
    machine = profile.machine
    whole = plan(machine)
    if whole is None:
        return []
    for feature in sorted(machine.features - settled):
        without = replace(machine, features=machine.features - {feature})
        if plan(without) != whole:
            having = _by_features(
                Profile(machine, (*profile.conditions, f"+{feature}")), plan, settled | {feature}
            )
            return having + _by_features(
                Profile(without, (*profile.conditions, f"-{feature}")), plan, settled
            )
    return [profile]
