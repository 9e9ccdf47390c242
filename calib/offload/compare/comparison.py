"""Compares a function with its patched versions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from calib.offload.compare.steering import steered
from calib.offload.driver import BUFFER, NUMBER, Answers, Argument, Batch, Case, Library, Outcome, changed
from calib.offload.find import crc
from calib.offload.find.cases import Cases
from calib.offload.find.matching import CALL_MS, Match
from calib.offload.findings import Given, Tested, Unhandled, Witness
from calib.offload.parse.c_types import Signature

MOST_RANDOM = 4_000_000
RANDOM_LENGTH = 12
VAST_BITS = (*range(25, 34), 40, 48, 56)
COUNTABLE_BYTES = 1 << 28  # an int holds the number of bits in fewer
# In the file itself, whose name is relative. Those of its headers are absolute.
UNDEFINED = re.compile(r"^(?!/).*?:(\d+):\d+: runtime error: (.*)", re.MULTILINE)


class Differs(Exception):
    """On this input. Where `is_ours`, the original agrees with the reference, and the new code does not."""

    def __init__(self, witness: Witness, is_ours: bool) -> None:
        self.witness, self.is_ours = witness, is_ours


def with_guards(match: Match) -> Match:
    """Notes the null pointers and vast lengths that the original survives. Those calls must keep it.

    It may give a null pointer a meaning. A vast length crashes it, unless it cuts that short or refuses it.
    """
    binding, case = match.binding, Cases(match.binding).make(5)
    nulls = {at: changed(case, at, Argument(NUMBER)) for at, each in enumerate(case) if each.kind == BUFFER}
    vast = {}
    for role, slot in binding.lengths.items():
        held = case[slot.parameter]
        for limit in (1 << bits for bits in VAST_BITS if 1 << bits < slot.largest):
            end, count = held._replace(size=held.size // 5 * (limit + 1)), held._replace(value=limit + 1)
            vast[role, limit] = changed(case, slot.parameter, end if slot.is_end else count)
    batches = {key: Batch(binding.function, [each], CALL_MS) for key, each in (nulls | vast).items()}
    answers = match.watched.run(batches)
    limits: dict[str, int] = {}
    for role, limit in (each for each in vast if not answers[each].failure):
        limits.setdefault(role, limit)
    # No test is long enough to overflow a 32-bit total, which shows unless the result is cut as short.
    if not binding.form.value or binding.signature.result.bits > 32:
        for role, slot in binding.lengths.items():
            if slot.operand.counts_bits and (most := COUNTABLE_BYTES // binding.width) < slot.largest:
                limits[role] = min(limits.get(role, most), most)
    may_be_null = tuple(at for at in nulls if not answers[at].failure)
    return match._replace(binding=replace(binding, may_be_null=may_be_null, limits=(*limits.items(),)))


class Comparison:
    """The inputs for a function, and the original's answers. `old` has a library for each style.

    `untested` describes a comparison in the original that no input made equal, if there is one.
    """

    def __init__(self, match: Match, old: Mapping[str, Library], random_ms: int) -> None:
        self._match, self._old = match, old
        function, constants, cases = match.function.name, match.function.constants, Cases(match.binding)
        chosen = [*cases.thorough(constants), *crc.forged(cases, constants)]
        for at in match.binding.may_be_null:
            # Early, since such a call may set something for those that follow.
            chosen.insert(1, changed(chosen[0], at, Argument(NUMBER)))
        more, self.untested = steered(match.watched, cases, chosen)
        short = cases.make(RANDOM_LENGTH if cases.bytes_at(RANDOM_LENGTH) < 100 else 2)
        self._batches = [
            ("sanitized", Batch(function, [*chosen, *more])),
            ("optimised", Batch(function, cases.huge(constants))),
            ("optimised", Batch(function, [short], repeats=MOST_RANDOM, enough_ms=random_ms)),
        ]
        self._answers: list[Answers] = []

    def check(self, new: Mapping[str, Library], new_lines: Sequence[range]) -> None:
        """Raises Differs, or Unhandled where the original fails."""
        for at, (style, batch) in enumerate(self._batches):
            if at == len(self._answers):
                self._answers.append(self._old[style].answers(batch))
            old = self._answers[at]
            again = replace(batch, repeats=len(old.words), enough_ms=0) if batch.enough_ms else batch
            got = new[style].answers(again)
            both = min(len(old.words), len(got.words))
            unlike = np.flatnonzero(old.words[:both] != got.words[:both])
            if len(unlike) or old.failure or got.failure:
                first = int(unlike[0]) if len(unlike) else both
                case = batch.case_at(first)
                witness = _witness(self._match.call.signature, case)
                if first == len(old.words):
                    raise Unhandled(f"the original {old.failure}, on {witness.text}")
                raise self._difference(case, witness, self._old[style], new[style])
            for line, fault in UNDEFINED.findall(got.complaints):
                if any(int(line) in each for each in new_lines):
                    raise Differs(Witness((), new=f"has undefined behaviour: {fault}"), True)

    @property
    def tested(self) -> Tested:
        counts = [len(each.words) for each in self._answers]
        given = (each for _, batch in self._batches for case in batch.cases for each in case)
        return Tested(counts[0], sum(counts[1:]), max(each.size * (each.kind == BUFFER) for each in given))

    @property
    def notes(self) -> tuple[str, ...]:
        faults = UNDEFINED.findall(self._answers[0].complaints)[:2]
        return tuple(f"the original has undefined behaviour at line {line}: {what}" for line, what in faults)

    def _difference(self, case: Case, witness: Witness, old: Library, new: Library) -> Differs:
        call, (library, reference) = self._match.call, self._match.reference
        before, after = old.outcome(call.function, case), new.outcome(call.function, case)
        if before == after:
            alike = "gives an answer that depends on earlier calls"
            return Differs(replace(witness, old=alike, new="does not"), False)
        did, does = _described(call.signature, before, after), _described(call.signature, after, before)
        return Differs(replace(witness, old=did, new=does), before == library.outcome(reference, case))


def _witness(signature: Signature, case: Case) -> Witness:
    given = []
    for name, (kind, value, size, misalignment, pattern) in zip(signature.names, case, strict=True):
        if kind == BUFFER:
            given.append(Given(name, size=size, misalignment=misalignment, hex=pattern[:size].hex()))
        else:
            given.append(Given(name, value) if kind == NUMBER else Given(name, size, signature.names[value]))
    return Witness(tuple(given))


def _described(signature: Signature, own: Outcome, other: Outcome) -> str:
    """What a call did, where that differs from the other call."""
    if isinstance(own, str):
        return own
    value, buffers = own
    if not isinstance(other, str) and value == other[0]:
        at = next(at for at in buffers if buffers[at] != other[1][at])
        first = next(place for place, byte in enumerate(buffers[at]) if byte != other[1][at][place])
        return f"leaves {buffers[at][first : first + 16].hex()} at byte {first} of {signature.names[at]}"
    if signature.result.kind != "integer":
        return "returns" if signature.result.kind == "void" else f"returns the address {value:#x}"
    return f"returns {value - (value >> 63 << 64)}" if signature.result.is_signed else f"returns {value:#x}"
