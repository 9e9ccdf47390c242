"""Makes inputs for the comparisons that no test has yet made equal, since rare branches hide there."""

import re
from collections.abc import Iterator, Sequence

from calib.offload.driver import BUFFER, NUMBER, Batch, Case, Library, Site, changed
from calib.offload.find import crc
from calib.offload.find.cases import LARGE, LARGEST, Cases

LESS, EQUAL, GREATER, VARIED = 1, 2, 4, 8
MOST_ROUNDS, MOST_PLACES = 10, 40
OFTEN, SMALL = 100, 1 << 12


def steered(watched: Library, cases: Cases, first: Sequence[Case]) -> tuple[list[Case], str]:
    """More cases, and what is still untested after them."""
    sites: dict[int, Site] = {}
    more: list[Case] = []
    tried: set[tuple[int, ...]] = set()
    fresh = list(first[1:])
    for _ in range(MOST_ROUNDS):
        batch = Batch(cases.binding.function, [first[0], *fresh], watches=True)
        fresh = []
        for site in watched.answers(batch).sites:
            before = sites.get(site.place, site._replace(times=0))
            varied = VARIED * ((before.left, before.right) != (site.left, site.right))
            seen = before.seen | site.seen | varied
            sites[site.place] = site._replace(times=before.times + site.times, seen=seen)
            if not seen & EQUAL and (site.place, site.left, site.right) not in tried:
                tried.add((site.place, site.left, site.right))
                fresh += _towards(site, batch.cases[site.in_case], cases)
        more += fresh
        if not fresh:
            break
    if untested := next((each for each in sites.values() if not _is_settled(each)), None):
        return more, f"it compares {untested.left:#x} with {untested.right:#x}, and no input made them equal"
    return more, ""


def _is_settled(site: Site) -> bool:
    """Some never come out equal: a loop may step over its bound, and a test of byte order is constant."""
    steps_over = site.seen & LESS and site.seen & GREATER and max(site.left, site.right) < SMALL
    return bool(site.seen & EQUAL or (site.times >= OFTEN and (steps_over or not site.seen & VARIED)))


def _towards(site: Site, case: Case, cases: Cases) -> Iterator[Case]:
    """Where one side shows in the input, the other is put in its place."""
    binding = cases.binding
    lengths = {role: case[slot.parameter] for role, slot in binding.lengths.items()}
    values = {role: each.value if each.kind == NUMBER else each.size for role, each in lengths.items()}
    for seen, wanted in ((site.left, site.right), (site.right, site.left)):
        for role in (role for role, value in values.items() if value == seen):
            for length in (wanted, wanted + 1):
                if cases.bytes_at({**values, role: length}) <= LARGEST // 4:
                    contents = {each: case[slot.parameter].pattern for each, slot in binding.slots.items()}
                    yield cases.make({**values, role: length}, contents)
        for at, argument in enumerate(case):
            if argument.kind == NUMBER and argument.size:
                for value in (wanted, ~wanted, argument.value ^ seen ^ wanted):
                    yield changed(case, at, argument._replace(value=value & argument.size))
            elif argument.kind == BUFFER and argument.size <= LARGE // 8:
                size = min(argument.size, 1 << 16)
                content = (argument.pattern * (size // len(argument.pattern) + 1))[:size]
                for pattern in _replaced(content, seen, wanted, site.size):
                    yield changed(case, at, argument._replace(pattern=pattern))
    yield from crc.forged(cases, [site.left, site.right])


def _replaced(content: bytes, seen: int, wanted: int, most: int) -> Iterator[bytes]:
    for size in (each for each in (1, 2, 4, 8) if each <= most):
        # What is left over must be zeros, or a sign.
        if all(value >> 8 * size in (0, (1 << 8 * (most - size)) - 1) for value in (seen, wanted)):
            old, new = (value.to_bytes(8, "little")[:size] for value in (seen, wanted))
            for before, after in {(old, new), (old[::-1], new[::-1])}:
                places = [each.start() for each in re.finditer(b"(?=%b)" % re.escape(before), content)]
                yield from [content.replace(before, after)] * (len(places) > 1)
                for at in {*places[:MOST_PLACES], *places[-4:]}:
                    yield content[:at] + after + content[at + size :]
