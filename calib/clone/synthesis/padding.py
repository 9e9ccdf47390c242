"""Instructions with a given mix and chains of dependence. They touch two lines, and every value is zero."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from calib.core.causes import DEPENDENCY_DISTANCES, LATENCIES

Key = TypeVar("Key")
Counts = defaultdict[str, float]
# What each of the templates' macros executes on x86-64. Elsewhere some take a little more.
COSTS: Mapping[str, Mapping[str, float]] = {
    **{name: {"load": 1} for name in ("LOAD", "FOLLOW", "FLOAD", "OFFSET", "TOUCH", "AGAIN", "CHASE")},
    **{name: {"store": 1} for name in ("STORE", "FSTORE", "WRITE", "REWRITE")},
    **{name: {} for name in ("ADD", "START", "FSTART", "WAIT")},
    **{name: {"float": 1} for name in ("FADD", "FMUL")},
    "MUL": {"multiply": 1},
    "DIV": {"instructions": 4, "divide": 1},
    "FDIV": {"float_divide": 1},
    "VECTOR": {"vector": 1},
    "TEST": {"instructions": 2, "conditional": 1},
    "COIN": {"instructions": 5.75, "conditional": 1, "load": 1, "taken": 0.25, "coin": 1},
    "TOSSES": {"instructions": 24, "conditional": 8, "taken": 4},
    "PATTERN": {"instructions": 2.5, "conditional": 1, "taken": 0.5},
    "JUMP": {"taken": 1},
    "CALL": {"instructions": 2, "call": 1, "taken": 2, "load": 1, "store": 1},
    "INDIRECT": {"instructions": 3, "indirect": 1, "taken": 1},
    "DISPATCH": {"instructions": 5, "indirect": 1, "taken": 1},
    "ALIASES": {"instructions": 5, "conditional": 2, "taken": 2},
    "LAP": {"instructions": 2, "conditional": 1},
    "VISIT": {"instructions": 14, "call": 1, "taken": 2, "load": 8, "store": 2},
    "NEXT": {"instructions": 4, "conditional": 1, "taken": 1},
}
# The macro for each kind of work, and for a chain that has no start yet.
MACROS = {
    **{"load": "FOLLOW", "store": "STORE", "integer": "ADD", "multiply": "MUL", "divide": "DIV"},
    **{"float": "FADD", "float_divide": "FDIV", "vector": "VECTOR"},
    **{"conditional": "TEST", "coin": "COIN", "taken": "JUMP", "call": "CALL", "indirect": "INDIRECT"},
}
FLOATING = ("float", "float_divide", "vector")
INTEGERS, FLOATS = ("R0", "R1", "R2", "R3"), ("F0", "F1", "F2", "F3", "F4", "F5")
LEAST_INTEGER, EARLY = 0.03, 12
MOST_BY_INTEGERS = 1.3  # cycles an instruction


class Op(NamedTuple):
    name: str
    operands: tuple[str | int, ...] = ()


def cost_of(name: str) -> Counts:
    return defaultdict(float, {"instructions": 1, **COSTS[name]})


def counts_of(ops: Iterable[Op]) -> Counts:
    return added((cost_of(name), times) for name, times in Counter(op.name for op in ops).items())


def added(terms: Iterable[tuple[Mapping[Key, float], float]]) -> defaultdict[Key, float]:
    """The sum of each term's counts, times its factor."""
    total = defaultdict[Key, float](float)
    for counts, times in terms:
        for name, count in counts.items():
            total[name] += count * times
    return total


def remaining_mix(wanted: Mapping[str, float], done: Counts, instructions: float) -> dict[str, float]:
    """Operations an instruction, such that so many instructions make up what is `wanted` beyond `done`."""
    left, mix = {name: count - done[name] for name, count in wanted.items()}, {}
    for kind in (
        "coin",
        "call",
        "indirect",
        "conditional",
        "taken",
        "load",
        "store",
        "multiply",
        "divide",
        *FLOATING,
    ):
        mix[kind] = max(0, left.get(kind, 0)) / max(1e-9, instructions)
        for name, count in COSTS[MACROS[kind]].items():
            left[name] = left.get(name, 0) - count * mix[kind] * instructions

    def over() -> float:
        return (
            sum(share * cost_of(MACROS[kind])["instructions"] for kind, share in mix.items())
            + LEAST_INTEGER
            - 1
        )

    mix["taken"] = max(0, mix["taken"] - max(0, over()))
    coins = min(mix.pop("coin"), 0.9 / COSTS["COIN"]["instructions"])
    room = 1 - LEAST_INTEGER - coins * COSTS["COIN"]["instructions"]
    scale = min(1, room / max(1e-9, over() + 1 - LEAST_INTEGER))
    mix = {kind: share * scale for kind, share in mix.items()} | {"coin": coins}
    return mix | {"integer": LEAST_INTEGER - over()}


@dataclass(frozen=True)
class Chains:
    """Short chains end at `depth` cycles. One never ends, and takes `carried` cycles an instruction.

    `floating` is the share of the arithmetic that is not on integers, and `uses_loads` of the
    accesses whose value is computed with.
    """

    depth: float
    carried: float
    dependencies: tuple[float, ...]
    floating: float
    uses_loads: float


class Padding:
    def __init__(self, mix: Mapping[str, float], chains: Chains, seed: int) -> None:
        self._mix, self._chains, self._random = (
            {kind: x for kind, x in mix.items() if x},
            chains,
            random.Random(seed),
        )
        self._taken = dict.fromkeys(self._mix, 0)
        self._carries_floats = chains.floating > 0.5 or chains.carried > MOST_BY_INTEGERS
        self._now, self._cycles_owed = 0.0, 0.0
        self._written, self._depth = (
            dict.fromkeys(INTEGERS + FLOATS, -1.0),
            dict.fromkeys(INTEGERS + FLOATS, 0.0),
        )

    def take(self, instructions: float, after_access: bool = False) -> list[Op]:
        """`after_access` may start a chain from what was just loaded."""
        ops: list[Op] = []
        after_access &= self._random.random() < self._chains.uses_loads
        end = self._now + instructions
        while kinds := [x for x in self._mix if self._now + cost_of(MACROS[x])["instructions"] <= end + 0.5]:
            kind = min(kinds, key=self._due)
            if self._due(kind) > self._now + EARLY:  # only what is far from due would fit
                kind = "integer"
            starts = after_access and kind == "integer"
            ops.append(self._start("START", INTEGERS, "LOADED", 1) if starts else self._op(kind))
            after_access &= not starts
            length = cost_of(ops[-1].name)["instructions"]
            self._taken[kind] = self._taken.get(kind, 0) + 1
            self._now += length
            self._cycles_owed += length * self._chains.carried
        return ops

    def _due(self, kind: str) -> float:
        return (self._taken[kind] + 0.5) / self._mix[kind]

    def _op(self, kind: str) -> Op:
        is_float = kind in FLOATING or (
            kind in ("load", "store") and self._random.random() < self._chains.floating
        )
        registers, slot = FLOATS if is_float else INTEGERS, 8 * self._random.randrange(8)
        if kind not in LATENCIES:
            name = "FSTORE" if is_float else MACROS[kind]
            read = () if kind in ("taken", "call", "indirect") else (self._source(registers),)
            return Op(name, read + (slot,) * (kind == "store"))
        if carried := self._carried(kind, is_float, slot):
            return carried
        latency, register = LATENCIES[kind], self._source(registers)
        if kind == "load" and (is_float or self._random.random() < 0.5):
            return self._start("FLOAD" if is_float else "LOAD", registers, slot, latency)
        if self._depth[register] + latency > self._chains.depth:
            register = min(registers, key=self._depth.__getitem__)
            if kind == "load":
                return self._start("LOAD", registers, slot, latency)
            if kind in ("integer", "vector") or self._depth[register] > self._chains.depth:
                return self._start(
                    *(("FSTART", registers, "FZERO") if is_float else ("START", registers, "ZERO")), 1
                )
        self._written[register], self._depth[register] = self._now, self._depth[register] + latency
        name = "FMUL" if kind == "float" and self._random.random() < 0.5 else MACROS[kind]
        return Op(name, (register, slot) if kind == "load" else (register,))

    def _carried(self, kind: str, is_float: bool, slot: int) -> Op | None:
        """Where the mix has too few slow operations for the chain, they take the place of additions."""
        slow = "float_divide" if self._carries_floats else "multiply"
        if kind == "integer" and self._cycles_owed > LATENCIES[slow] + 6:
            kind, is_float = slow, self._carries_floats
        if (
            is_float != self._carries_floats
            or (is_float and kind == "load")
            or self._cycles_owed < LATENCIES[kind]
        ):
            return None
        self._cycles_owed -= LATENCIES[kind]
        return Op(MACROS[kind], ("FCARRIED" if is_float else "CARRIED", slot)[: 1 + (kind == "load")])

    def _source(self, registers: tuple[str, ...]) -> str:
        """The one that was written nearest to a distance drawn from the original's."""
        shares = self._chains.dependencies
        back = (
            self._random.choices(DEPENDENCY_DISTANCES, cum_weights=shares)[0] if shares and shares[-1] else 3
        )
        return min(registers, key=lambda each: abs(self._now - self._written[each] - back))

    def _start(self, name: str, registers: tuple[str, ...], source: str | int, latency: float) -> Op:
        register = max(registers, key=lambda each: self._now - self._written[each] + self._depth[each])
        self._written[register], self._depth[register] = self._now, latency
        return Op(name, (register, source))
