"""Compares a function with its patched versions. This is testing, and not proof."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from calib.offload.compare.steering import steered
from calib.offload.driver import BUFFER, NUMBER, Answers, Argument, Batch, Case, Driver, repeated, shown
from calib.offload.find import crc
from calib.offload.find.binding import Binding
from calib.offload.find.cases import Cases
from calib.offload.find.matching import CALL_MS, Match
from calib.offload.findings import Given, Tested, Witness
from calib.offload.parse.unit import Unhandled

MOST_RANDOM = 4_000_000
RANDOM_LENGTH = 12
VAST_BITS = (*range(25, 34), 40, 48, 56)
COUNTABLE_BYTES = 1 << 28  # an int holds the number of bits in fewer
UNDEFINED = re.compile(r"^version\d+\.c:(\d+):\d+: runtime error: (.*)", re.MULTILINE)


class Differs(Exception):
    """On this input. Where `is_ours`, the original agrees with the reference, and the new code does not."""

    def __init__(self, witness: Witness, is_ours: bool) -> None:
        self.witness, self.is_ours = witness, is_ours


def with_null_checks(match: Match, driver: Driver) -> Match:
    """The original may give a null pointer a meaning, and must then go on getting it."""
    case = Cases(match.binding).make(5)
    pointers = [at for at, each in enumerate(case) if each.kind == BUFFER]
    batches = [
        Batch(match.call.function, [(*case[:at], Argument(NUMBER), *case[at + 1 :])], CALL_MS)
        for at in pointers
    ]
    answers = driver.run(match.watched, batches)
    outlived = tuple(at for at, each in zip(pointers, answers, strict=True) if not each.failure)
    return replace(match, binding=replace(match.binding, may_be_null=outlived))


def with_limits(match: Match, driver: Driver) -> Match:
    """A vast length for a few bytes crashes the original, unless it cuts that short or refuses it."""
    binding, case = match.binding, Cases(match.binding).make(5)
    batches = {}
    for role in binding.roles("length"):
        at = binding.slots[role].parameter
        for limit in (1 << bits for bits in VAST_BITS if 1 << bits < binding.slots[role].largest):
            held = case[at]
            vast = (
                held._replace(value=limit + 1)
                if held.kind == NUMBER
                else held._replace(size=held.size // 5 * (limit + 1))
            )
            batches[role, limit] = Batch(match.call.function, [(*case[:at], vast, *case[at + 1 :])], CALL_MS)
    limits: dict[str, int] = {}
    for (role, limit), answers in zip(batches, driver.run(match.watched, [*batches.values()]), strict=True):
        if not answers.failure:
            limits.setdefault(role, limit)
    # No test is long enough to overflow a 32-bit total, which shows unless the result is cut as short.
    if not binding.form.value or binding.signature.result.bits > 32:
        for role in (role for role, each in binding.form.operands.items() if each.counts_bits):
            if (most := COUNTABLE_BYTES // binding.width) < binding.slots[role].largest:
                limits[role] = min(limits.get(role, most), most)
    return replace(match, binding=replace(binding, limits=(*limits.items(),)))


class Validation:
    """The original's answers, which each new version is held to. `old` has a library for each style."""

    def __init__(self, match: Match, old: dict[str, Path], driver: Driver, random_ms: int) -> None:
        self._match, self._old, self._driver = match, old, driver
        function, cases = match.call.function, Cases(match.binding)
        chosen = [*cases.thorough(match.constants), *crc.forged(cases, match.constants)]
        for at in match.binding.may_be_null:
            # Early, since such a call may set something for those that follow.
            chosen.insert(1, (*chosen[0][:at], Argument(NUMBER), *chosen[0][at + 1 :]))
        more, self.untested = steered(match, cases, chosen, driver)
        short = cases.make(
            RANDOM_LENGTH if cases.bytes_at(dict.fromkeys(match.binding.roles("length"), 12)) < 100 else 2
        )
        self._trials = [
            ("sanitized", Batch(function, [*chosen, *more])),
            ("optimised", Batch(function, cases.huge(match.constants))),
            ("optimised", Batch(function, [short], repeats=MOST_RANDOM, enough_ms=random_ms)),
        ]
        self._answers: list[Answers] = []

    def compare(self, new: dict[str, Path], own_lines: Sequence[range]) -> None:
        """Raises Differs, or Unhandled where the original fails. `own_lines` are those of the new code."""
        for at, (style, batch) in enumerate(self._trials):
            if at == len(self._answers):
                self._answers += self._driver.run(self._old[style], [batch])
            old = self._answers[at]
            again = replace(batch, repeats=len(old.words), enough_ms=0) if batch.enough_ms else batch
            got = self._driver.run(new[style], [again])[0]
            both = min(len(old.words), len(got.words))
            unlike = np.flatnonzero(old.words[:both] != got.words[:both])
            if len(unlike) or old.failure or got.failure:
                first = int(unlike[0]) if len(unlike) else both
                case = repeated(batch.cases[0], first) if batch.enough_ms else batch.cases[first]
                if first == len(old.words):
                    raise Unhandled(
                        f"the original {old.failure}, on {_witness(self._match.binding, case).text}"
                    )
                raise self._difference(case, self._old[style], new[style])
            for line, fault in UNDEFINED.findall(got.complaints):
                if any(int(line) in each for each in own_lines):
                    raise Differs(Witness((), new=f"has undefined behaviour: {fault}"), True)

    @property
    def tested(self) -> Tested:
        counts = [len(each.words) for each in self._answers]
        given = (each for _, batch in self._trials for case in batch.cases for each in case)
        return Tested(counts[0], sum(counts[1:]), max(each.size * (each.kind == BUFFER) for each in given))

    @property
    def notes(self) -> list[str]:
        faults = UNDEFINED.findall(self._answers[0].complaints) if self._answers else []
        return [f"the original has undefined behaviour at line {line}: {fault}" for line, fault in faults[:2]]

    def _difference(self, case: Case, old: Path, new: Path) -> Differs:
        match, batch = self._match, Batch(self._match.call.function, [case])
        before, after = (shown(self._driver, each, batch) for each in (old, new))
        reference = shown(self._driver, match.reference[0], replace(batch, function=match.reference[1]))
        witness = _witness(match.binding, case)
        if before == after:
            alike = "gives an answer that depends on earlier calls"
            return Differs(replace(witness, old=alike, new="does not"), False)
        texts = [_outcome(match.binding, *pair) for pair in ((before, after), (after, before))]
        return Differs(replace(witness, old=texts[0], new=texts[1]), before == reference)


def _witness(binding: Binding, case: Case) -> Witness:
    given = []
    for name, each in zip(binding.signature.names, case, strict=True):
        if each.kind == BUFFER:
            # A pattern repeats, so this is the whole of it.
            given.append(
                Given(
                    name, size=each.size, misalignment=each.misalignment, hex=each.pattern[: each.size].hex()
                )
            )
        elif each.kind == NUMBER:
            given.append(Given(name, value=each.value))
        else:
            given.append(Given(name, value=each.size, inside=binding.signature.names[each.value]))
    return Witness(tuple(given))


def _outcome(
    binding: Binding, own: tuple[int, dict[int, bytes]] | str, other: tuple[int, dict[int, bytes]] | str
) -> str:
    if isinstance(own, str):
        return own
    if not isinstance(other, str) and own[0] == other[0]:
        at = next(at for at in own[1] if own[1][at] != other[1][at])
        first = next(
            place
            for place, pair in enumerate(zip(own[1][at], other[1][at], strict=True))
            if pair[0] != pair[1]
        )
        return (
            f"leaves {own[1][at][first : first + 16].hex()} at byte {first} of {binding.signature.names[at]}"
        )
    result = binding.signature.result
    if result.kind != "integer":
        return "returns" if result.kind == "void" else f"returns the address {own[0]:#x}"
    return f"returns {own[0] - (own[0] >> 63 << 64)}" if result.is_signed else f"returns {own[0]:#x}"
