"""The inputs that a function is called with."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from calib.offload.catalogue.entries import size_of
from calib.offload.driver import ALL_ONES, BUFFER, INSIDE, NUMBER, Argument, Case, changed
from calib.offload.find.binding import Binding

STRUCTURE_BYTES = 2048
LONGEST_PATTERN = 65537  # a prime, so that a long buffer does not repeat in step with any index
# In bytes: the longest input under the sanitizers and without them, and the longest made for a constant.
LARGE, HUGE, LARGEST = 1 << 20, 1 << 24, 1 << 25
EXTREMES = (0x00, 0xFF, 0x7F, 0x80, 0x01)
SMALL = bytes(at % 4 for at in range(256))
MOST_CONSTANTS = 80
Lengths = Mapping[str, int]


class Cases:
    """Makes inputs for a binding, from a fixed seed."""

    def __init__(self, binding: Binding) -> None:
        self.binding, self._draw = binding, random.Random(0)
        self._lengths, self._memory = [*binding.lengths], [*binding.memory]
        self._choices = {role: each.operand.among for role, each in binding.of_kind("choice").items()}
        self._numbers = {name: value for name, value in binding.options.items() if isinstance(value, int)}

    def make(
        self,
        lengths: Lengths | int,
        contents: Mapping[str, bytes] | bytes = b"",
        word: int | None = None,
        misalignment: int | None = None,
    ) -> Case:
        """Whatever is not given is random."""
        binding, draw = self.binding, self._draw
        values = {role: min(each, binding.slots[role].largest) for role, each in self._each(lengths).items()}
        values |= {role: draw.choice(among) for role, among in self._choices.items()}
        arguments: dict[int, Argument] = {}
        for role, slot in binding.slots.items():
            if (operand := slot.operand).is_memory:
                size = STRUCTURE_BYTES if slot.is_member else self._size(role, values)
                pattern = contents if isinstance(contents, bytes) else contents.get(role, b"")
                pattern = pattern[: max(1, size)] or draw.randbytes(min(size + 1, LONGEST_PATTERN))
                step = 64 if slot.is_member else slot.bits // 8
                shift = (draw.randrange(64) if misalignment is None else misalignment) // step * step
                arguments[slot.parameter] = Argument(BUFFER, 0, size, shift, pattern)
            elif slot.is_end:
                start = next(e for e in binding.slots.values() if e.parameter == slot.parameter - 1)
                arguments[slot.parameter] = Argument(INSIDE, start.parameter, values[role] * start.bits // 8)
            elif operand.kind == "word":
                noise = (1 << min(slot.bits, operand.bits if operand.whole else 64)) - 1
                value = draw.getrandbits(64) & noise if word is None else word
                arguments[slot.parameter] = Argument(NUMBER, value % (1 << slot.bits), noise)
            else:
                arguments[slot.parameter] = Argument(NUMBER, values[role])
        return tuple(arguments[at] for at in sorted(arguments))

    def _size(self, role: str, values: Lengths) -> int:
        known = {**self._numbers, **values, "width": self.binding.width}
        return size_of(self.binding.slots[role].operand.size, known)

    def bytes_at(self, lengths: Lengths | int) -> int:
        """The size of the largest buffer."""
        values = {role: max(among) for role, among in self._choices.items()} | self._each(lengths)
        plain = (role for role, slot in self.binding.memory.items() if not slot.is_member)
        return max((self._size(role, values) for role in plain), default=0)

    def _each(self, lengths: Lengths | int) -> dict[str, int]:
        return dict.fromkeys(self._lengths, lengths) if isinstance(lengths, int) else {**lengths}

    def with_length(self, length: int, most_bytes: int) -> Iterator[Lengths]:
        """Each length in turn has that value, while the others stay small."""
        for role in self._lengths:
            lengths = {**self._each(1 if length > 4096 else 3), role: length}
            if length >= 0 and self.bytes_at(lengths) <= most_bytes:
                yield lengths

    def first_look(self) -> list[Case]:
        """Short inputs. The first half have small values, on which even a saturating sum matches."""
        found = []
        for at in range(16):
            sizes = self._draw.sample(range(3, 8), len(self._lengths)) if self._lengths[1:] else [3 + at % 8]
            lengths = dict(zip(self._lengths, sizes, strict=False))
            small = {role: self._draw.randbytes(251).translate(SMALL) for role in self._memory}
            found.append(self.make(lengths, small if at < 8 else b"", misalignment=0))
        return found

    def thorough(self, constants: Sequence[int]) -> list[Case]:
        """The short ones come first, so that a difference is shown on a short input."""
        near = list(dict.fromkeys(each + step for each in constants[:MOST_CONSTANTS] for step in (0, -1, 1)))
        found = [*self._sweep(), *self._extremes(), *self._values(near), *self._overlaps()]
        bytes_named = [bytes([each]) for each in constants if 1 < each < 256][:8]
        for length in {*near, *(2 * each for each in constants[:MOST_CONSTANTS]), 4099, 65535, 65536, 65537}:
            for lengths in self.with_length(length, LARGE // 8):
                found += [self.make(lengths, each) for each in (b"", b"\0", *bytes_named * (length < 5000))]
        found += [self.make(lengths) for lengths in self._around_bytes(LARGE + 77)]
        return [self.make(5), *sorted(found, key=lambda case: sum(each.size for each in case if each.kind))]

    def huge(self, constants: Sequence[int]) -> list[Case]:
        """Inputs too long for the sanitizers. A constant above LARGEST is taken for a mask, not a length."""
        named = [each for each in constants if LARGE // 1024 < each <= LARGEST][:6]
        near = (size + step for size in named for step in (-1, 0, 1))
        lengths = [each for size in near for each in self.with_length(size, LARGEST + 1)]
        return [self.make(each) for each in (*lengths, *self._around_bytes(HUGE + 77))]

    def _around_bytes(self, size: int) -> Iterator[Lengths]:
        for role in self._lengths:
            ones, length = self._each(1), size
            while length > 1 and self.bytes_at({**ones, role: length}) > 1.001 * size:
                is_close = self.bytes_at({**ones, role: length // 2}) < size / 2
                length = length * 99 // 100 if is_close else length // 2
            yield {**ones, role: length}

    def _sweep(self) -> Iterator[Case]:
        for length in (*range(300), 511, 512, 513, 777, 1024, 2049, 24_576, 50_001):
            yield from map(self.make, self.with_length(length, LARGE // 8))
        if self._lengths[1:]:
            for sizes in product((0, 1, 2, 15, 17, 33), repeat=len(self._lengths)):
                yield self.make(dict(zip(self._lengths, sizes, strict=True)))
        for misalignment, length in product(range(64), (1, 7, 19) if self._lengths[1:] else (1, 7, 19, 67)):
            yield self.make(length, misalignment=misalignment)
            yield from (self.make(each, misalignment=misalignment) for each in self.with_length(600, 4096))
        yield from (self.make(0) for _ in range(200 * (not self._lengths)))

    def _extremes(self) -> Iterator[Case]:
        varied = self._memory[:2]
        for values in product(EXTREMES, repeat=len(varied)):
            contents = dict.fromkeys(self._memory, b"\0")
            contents |= {role: bytes([value]) for role, value in zip(varied, values, strict=True)}
            for length, word in product((1, 2, 4, 9), (0, ALL_ONES)):
                yield self.make(length, contents, word)
            is_far = len({*values}) == 1 or {*values} == {0xFF, 0x80}
            for length in (64, 300, *[140_001] * is_far):
                yield from (self.make(each, contents) for each in self.with_length(length, LARGE // 2))

    def _values(self, near: Sequence[int]) -> Iterator[Case]:
        for value in (*near, *(ALL_ONES >> shift for shift in range(64)), *(1 << at for at in range(64))):
            if self.binding.of_kind("word"):
                yield from (self.make(length, word=value) for length in (1, 9))
        for value in near if self._memory else ():
            size = next(each for each in (1, 2, 4, 8) if each == 8 or abs(value) >> 8 * each == 0)
            little = (value % (1 << 8 * size)).to_bytes(size, "little")
            for pattern in {little, little[::-1], little.ljust(8, b"\0")}:
                yield self.make(8, pattern)
                yield self.make(11, pattern + self._draw.randbytes(97))

    def _overlaps(self) -> Iterator[Case]:
        """One operand lies in the other's buffer: at its start, a little way in, or just past its end."""
        for pair, length in product(self.binding.pairs, (1, 5, 40)):
            for outer, inner in (pair, pair[::-1]):
                case, at, within = self.make(length, misalignment=0), outer.parameter, inner.parameter
                step = max(outer.bits, inner.bits) // 8
                if outer.is_member or inner.is_member or any(each.kind == INSIDE for each in case):
                    continue
                for offset in {0, step, 3 * step, -(-case[at].size // step) * step}:
                    larger = case[at]._replace(size=max(case[at].size, offset + case[within].size))
                    yield changed(changed(case, at, larger), within, Argument(INSIDE, at, offset))
