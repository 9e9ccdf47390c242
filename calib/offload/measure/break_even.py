"""Which calls are timed, and what follows from their times."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.files import decode_text
from calib.offload.find.binding import Binding
from calib.offload.find.cases import Cases, Lengths
from calib.offload.findings import Timed
from calib.offload.measure.timing import BUSY, COLD, WARM, Row

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512, 1024, 4096, 16384, 65536)
FEWER = (1, 4, 16, 64, 256, 4096, 65536)
LARGEST_BYTES, LARGEST_GIVEN = 1 << 16, 1 << 22
SLOWER_SHARE, SLOWER_NS = 0.05, 2
MOST_IN_A_MIX = 24
Mix = Mapping[int, float]
Rows = dict[tuple[str, int], Row]  # by condition and size


def read_mix(text: str) -> dict[int, float]:
    """Sizes, each with an optional weight, as `16:9,4096`; or a file of them, as from a log of calls."""
    try:
        held = decode_text(Path(text).read_bytes()) if Path(text).is_file() else text
    except OSError:
        held = text
    mix: dict[int, float] = {}
    for word in filter(None, re.split(r"[\s,;]+", held)):
        if not (found := re.fullmatch(r"([0-9]{1,18})(?:([kKmM])i?B?)?(?::([0-9]{1,18}\.?[0-9]*))?", word)):
            raise BadInput(
                f"--sizes has {word[:40]!r}, which is neither a size nor a file",
                "give sizes with optional weights, as 16:9,4K, or a file of those",
            )
        size = int(found[1]) << {"": 0, "k": 10, "m": 20}[(found[2] or "").lower()]
        mix[size] = mix.get(size, 0) + float(found[3] or 1)
    mix = {size: weight for size, weight in mix.items() if size and weight}
    if text and not mix:
        raise BadInput("--sizes has no size above 0 with a weight above 0")
    if len(mix) <= MOST_IN_A_MIX:
        return mix
    coarse: dict[int, float] = {}
    for size, weight in mix.items():
        near = round(2 ** (round(2 * math.log2(size)) / 2))
        coarse[near] = coarse.get(near, 0) + weight
    return coarse


class Grid:
    """The sizes and conditions that a function is timed in. One with no length has the one size, 1."""

    def __init__(self, binding: Binding, mix: Mix, has_peers: bool) -> None:
        self._binding, self._has_peers, bytes_at = binding, has_peers, Cases(binding).bytes_at
        most = min((each.largest for each in binding.lengths.values()), default=1)
        longest = min(most, binding.entry.largest or most)
        usual = [each for each in SIZES if each <= longest and bytes_at(each) <= LARGEST_BYTES]
        limit = LARGEST_BYTES if binding.entry.largest else LARGEST_GIVEN
        self.mix: dict[int, float] = {}
        for size, weight in mix.items() if binding.lengths else ():
            # A call too long to time counts as that many calls of a shorter size.
            near = size
            while near > 1 and (near > most or bytes_at(near) > limit):
                near //= 2
            self.mix[near] = self.mix.get(near, 0) + weight * size / near
        self.sizes = sorted({*usual, *self.mix}) or [1]

    def warm(self) -> Rows:
        return {(WARM, size): self._row(size) for size in self.sizes}

    def everything(self, break_even: int) -> Rows:
        rows, lengths = self.warm(), self._binding.lengths
        for size in (each for each in self.sizes if each in (*FEWER, break_even, self.sizes[-1])):
            rows["zeros", size] = replace(self._row(size), content="zeros")
            if self._binding.memory:
                rows["misaligned", size] = self._row(size, misalignment=61)
                rows[COLD, size] = replace(self._row(size), setting=COLD)
            if not all(each.operand.switches for each in lengths.values()):
                narrow = {role: size if each.operand.switches else 1 for role, each in lengths.items()}
                rows["one row", size] = self._row(narrow)
            if self._has_peers:
                rows[BUSY, size] = replace(self._row(size), setting=BUSY)
        return rows

    def gain(self, timings: Sequence[Timed]) -> tuple[float, bool]:
        """Over the mix, or else at the largest size; and whether the timings behind it were stable."""
        weights = self.mix or {self.sizes[-1]: 1}
        used = [each for each in timings if each.condition == WARM and each.size in weights]
        old = sum(weights[each.size] * each.old.observed for each in used)
        new = sum(weights[each.size] * each.new.observed for each in used)
        return old / new, all(each.is_stable for each in used)

    def merit(self, timings: Sequence[Timed]) -> float:
        """Ranks implementations. With no mix, the largest size weighs half, and all sizes the other half."""
        if self.mix:
            old = sum(self.mix.get(each.size, 0) * each.old.observed for each in timings)
            return old / sum(self.mix.get(e.size, 0) * min(e.old.observed, e.new.observed) for e in timings)
        logs = [math.log(max(1, each.gain)) for each in timings]
        return math.exp((logs[-1] + sum(logs) / len(logs)) / 2)

    def _row(self, lengths: Lengths | int, misalignment: int = 0) -> Row:
        return Row(self._binding.function, Cases(self._binding).make(lengths, b"\0", 0, misalignment))


def break_even(timings: Sequence[Timed]) -> int | None:
    """The size from which the new code is quicker, and is never again clearly slower."""
    found = None
    for each in sorted(timings, key=lambda each: -each.size):
        if is_slower(each) or (found and each.gain < 1 - SLOWER_SHARE and not each.is_stable):
            break
        if each.gain > 1:
            found = each.size
    return found


def is_slower(timed: Timed) -> bool:
    """By more than 5% and 2 ns, beyond doubt."""
    if not (timed.old.interval and timed.new.interval):
        return False
    old = timed.old.interval[1]
    return timed.new.interval[0] > max(old * (1 + SLOWER_SHARE), old + SLOWER_NS)
