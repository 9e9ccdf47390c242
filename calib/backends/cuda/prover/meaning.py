"""Evaluates the integer instructions that steer a kernel, for every thread of a block at once."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

WARP = 32
ELECTED = "elected"
Value = int | tuple[int, ...]  # the same in every thread, or each thread's own. A predicate is a bool.
State = dict[str, Value]  # what is absent is unknown
ORDERS: Mapping[str, Callable[[int, int], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
JOINS: Mapping[str, Callable[[bool, bool], bool]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


@dataclass(frozen=True)
class Operand:
    """`constant`, or the `places` as the 32-bit words of one number, after a `-`, `~` or `!`."""

    places: tuple[str, ...] = ()
    constant: int = 0
    prefix: str = ""
    bits: int = 32

    def read(self, words: Sequence[int]) -> int:
        value = words[0] if len(words) == 1 else words[0] | words[1] << 32 if words else self.constant
        if not self.prefix:
            return value
        # A negation may be one bit too wide, which is how a subtraction of zero comes to carry.
        return not value if self.prefix == "!" else (value ^ mask(self.bits)) + (self.prefix == "-")


@dataclass(frozen=True)
class Meaning:
    """A `sum` changes steadily when its inputs do, and a `comparison` follows the order of its first two.

    `across` makes one result of a warp's, or None where it cannot. One that `copies` each input to an output
    needs only some of them to be known.
    """

    inputs: Sequence[Operand]
    outputs: Sequence[str]
    compute: Callable[..., Sequence[int]]
    shape: Literal["sum", "comparison", "other"] = "other"
    across: Callable[[Sequence[int]], int | None] | None = None
    copies: bool = False


def mask(bits: int) -> int:
    return (1 << bits) - 1


def signed(value: int, bits: int) -> int:
    value &= mask(bits)
    return value - (1 << bits) if value >> bits - 1 else value


def look_up(table: int, a: int, b: int, c: int) -> int:
    """The three-input logic function whose truth table is `table`, bit by bit."""
    rows = (row for row in range(8) if table >> row & 1)
    return sum((a if r & 4 else ~a) & (b if r & 2 else ~b) & (c if r & 1 else ~c) for r in rows)


def if_uniform(values: Sequence[int]) -> int | None:
    return values[0] if len(set(values)) == 1 else None


def apply(function: Callable[..., int], values: Sequence[Value]) -> Value:
    if tuple not in map(type, values):
        return function(*values)
    return _packed([function(*each) for each in by_thread(values)])


def read(operand: Operand, state: State) -> Value | None:
    words = [state[place] for place in operand.places if place in state]
    if len(words) < len(operand.places):
        return None
    if len(words) == 1 and not operand.prefix:
        return words[0]
    return apply(lambda *each: operand.read(each), words)


def known_part(meaning: Meaning, state: State) -> Meaning | None:
    """One load may fetch several arguments, of which only some are given."""
    if not meaning.copies:
        return meaning
    known = [n for n, operand in enumerate(meaning.inputs) if read(operand, state) is not None]
    inputs, outputs = [meaning.inputs[n] for n in known], [meaning.outputs[n] for n in known]
    return replace(meaning, inputs=inputs, outputs=outputs) if known else None


def evaluate(meaning: Meaning, state: State) -> tuple[list[Value], Sequence[Value]] | None:
    """The inputs and the outputs, if all are known."""
    inputs = [value for operand in meaning.inputs if (value := read(operand, state)) is not None]
    if len(inputs) < len(meaning.inputs):
        return None
    try:
        if tuple not in map(type, inputs):
            return inputs, meaning.compute(*inputs)
        columns = _for_each_thread(meaning.compute, tuple(inputs))
    except ArithmeticError:
        return None
    if meaning.across:
        warps = [columns[0][at : at + WARP] for at in range(0, len(columns[0]), WARP)]
        shared = [value for warp in warps if (value := meaning.across(warp)) is not None for _ in warp]
        return (inputs, [_packed(shared)]) if len(shared) == len(columns[0]) else None
    return inputs, [_packed(column) for column in columns]


@lru_cache(maxsize=256)
def _for_each_thread(
    compute: Callable[..., Sequence[int]], inputs: tuple[Value, ...]
) -> list[tuple[int, ...]]:
    rows = list(by_thread(inputs))
    outputs = {row: compute(*row) for row in set(rows)}
    return list(zip(*map(outputs.__getitem__, rows), strict=True))


def by_thread(values: Sequence[Value]) -> Iterator[tuple[int, ...]]:
    threads = max((len(value) for value in values if isinstance(value, tuple)), default=1)
    return zip(*(value if isinstance(value, tuple) else (value,) * threads for value in values), strict=True)


def _packed(values: Sequence[int]) -> Value:
    return values[0] if len(set(values)) == 1 else tuple(values)
