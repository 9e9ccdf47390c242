"""What is special to a CRC: reading its polynomial off its answers, and making it give any answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from calib.offload.catalogue.constants import WORD, crc_shifted, crc_unshifted
from calib.offload.catalogue.entries import entries
from calib.offload.driver import Answers, Batch, Case
from calib.offload.find.binding import Binding
from calib.offload.find.cases import MOST_CONSTANTS, Cases

BASES = (0x00, 0x35, 0xC6)  # more than one, since a table may have a wrong entry
GENERAL, CASTAGNOLI = "crc32", "crc32c"


def probe(binding: Binding, call_ms: int) -> Batch:
    """One bit's difference in a last byte changes a CRC by its polynomial."""
    cases, data = Cases(binding), [bytes([base ^ bit]) for base in BASES for bit in (0, 0x80, 1)]
    made = [cases.make(1, {"data": each, "state": b"\0"}, 0, 0) for each in data]
    return Batch(binding.function, made, call_ms, shows=True)


def fitted(binding: Binding, answers: Answers, constants: Sequence[int]) -> Iterator[Binding]:
    """The binding with each polynomial that the probe suggests, as the entry that suits that."""
    rows = answers.words.reshape(len(BASES), 3, -1).view(np.uint32)
    for reflected, column, bit in ((True, 1, 0x80), (False, 2, 1)):
        # The data's own byte differs by just that bit.
        changes = Counter(int(each) for each in (rows[:, 0] ^ rows[:, column]).flat if each not in (0, bit))
        for polynomial, times in changes.most_common(1):
            if times > 1 and polynomial >> (31 if reflected else 0) & 1:
                options = {"polynomial": polynomial, "reflected": reflected}
                entry = entries()[CASTAGNOLI if options == entries()[CASTAGNOLI].options else GENERAL]
                found = replace(binding, entry=entry, options={**binding.options, **options})
                yield found
                if binding.options.get("first") == "0":  # it may start from a constant of its own
                    for first in [each for each in constants if 0 < each < WORD][:12]:
                        yield replace(found, options={**found.options, "first": f"{first:#x}u"})


def forged(cases: Cases, values: Sequence[int]) -> Iterator[Case]:
    """Inputs whose last four bytes bring the register, or its inverse, to each of the values."""
    options = cases.binding.options
    if "polynomial" not in options or "data" not in cases.binding.slots:
        return
    polynomial, reflected = int(options["polynomial"]), bool(options["reflected"])
    start = int(str(options.get("first", WORD * bool(options.get("before")))).rstrip("u"), 0)
    for zeros in (0, 61):
        before = crc_shifted(start, polynomial, reflected, 8 * zeros)
        for value in dict.fromkeys([0, *values[:MOST_CONSTANTS]]):
            for wanted in {each & WORD for each in (value, ~value, value + 1, value - 1)}:
                last = before ^ crc_unshifted(wanted, polynomial, reflected, 32)
                data = bytes(zeros) + last.to_bytes(4, "little" if reflected else "big")
                yield cases.make(len(data), {"data": data, "state": b"\0"}, 0)
