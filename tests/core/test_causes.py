"""Synthetic causes, as they are blended, stored and damaged."""

import json
from dataclasses import replace

import pytest

from calib.core import causes
from calib.core.causes import Branches, Causes, Misses, Phase, Reuse, Work, whole
from calib.core.errors import BadInput
from calib.core.profile import Profile, profile_text, read_profile
from tests.readers.damage import damaged


def synthetic_phase(instructions=1000, rate=10.0, distances=3, **more):
    def reuse(line):
        rows = len(causes.set_counts(line)) if line in causes.SET_LINES else 0
        return Reuse(line, rate / 10, (rate,) * distances, ((rate,) * causes.MOST_WAYS,) * rows)

    sides = tuple(map(reuse, causes.LINES))
    return Phase(instructions, sides, sides, **more)


def stored(*phases):
    return profile_text(Profile({"ipc": 1.0}, causes=Causes(phases)))


@pytest.fixture
def read(tmp_path):
    def reading(text):
        (tmp_path / "p.json").write_text(text)
        return read_profile(tmp_path / "p.json")

    return reading


def test_rates_blend_by_instructions_and_shares_by_what_they_are_shares_of():
    first = synthetic_phase(3000, 10, 1, near=Misses(1, strided=1, serial=(1,) * 6), counts={"l1d_mpki": 4})
    second = synthetic_phase(1000, 50, 2, near=Misses(9, stored=2 / 3, serial=(0,) * 6), threads=(0.4, 0.6))
    blend = whole(Causes((first, replace(second, work=Work(cycles=(2,) * 6)))))
    assert (blend.instructions, blend.counts, blend.work.cycles) == (4000, {"l1d_mpki": 3}, (2,) * 6)
    assert (blend.near.rate, blend.near.strided, *blend.near.serial) == pytest.approx((3, 0.25, *[0.5] * 6))
    assert blend.threads == pytest.approx((0.9, 0.1)) and blend.far.rate == 0
    # The first phase's curve has fallen to its first touches by the second distance.
    assert blend.reuse("data", 64).beyond == (20, 13.25) and blend.reuse("code", 64).misses(64, 8) == 20


def test_causes_keep_four_digits_and_a_row_keeps_to_a_line(read):
    text = stored(synthetic_phase(123_456_789, 1 / 3, branches=Branches((2e-7 / 3,) * 8)))
    phase = read(text).causes.phases[0]
    assert (phase.instructions, phase.branches.conditional[0]) == (123_456_789, 6.667e-8)
    assert '"beyond": [0.3333, 0.3333, 0.3333]' in text and profile_text(read(text)) == text


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("", [], "phases has 0 entries"),
        ("0 instructions", 10**30, r"instructions cannot be 1e\+30"),
        ("0 instructions", 0, "instructions cannot be 0"),
        ("0 data", [], "data must have lines of 32, 64"),
        ("0 code 1 line", 0, "code must have lines"),
        ("0 data 1 first", -1, r"data\[1\].first cannot hold -1"),
        ("0 data 1 beyond", [1] * 97, "beyond has 97 entries"),
        ("0 data 1 beyond", [1, 5], "beyond rises from 1 to 5"),
        ("0 data 1 sets", [[1] * 16], "sets has 1 rows, and not 10"),
        ("0 data 1 sets 2", [], r"sets\[2\] has 0 entries"),
        ("0 far rate", 1e9, "far.rate cannot hold"),
        ("0 near strided", 2, "near.strided cannot hold 2"),
        ("0 near serial", [1], "near.serial has 1 entries"),
        ("0 branches conditional", [2000] * 8, "conditional cannot hold 2000"),
        ("0 work mix", {"load": -1}, "mix cannot hold -1"),
        ("0 threads", [0.01] * 100, "threads has 100 entries"),
        ("0 threads", [0, 0], "threads add up to 0"),
    ],
)
def test_edited_causes_are_refused_with_the_place_and_the_fault(read, path, value, cause):
    holder = document = json.loads(stored(synthetic_phase()))
    *steps, last = ["causes", "phases", *(int(each) if each.isdigit() else each for each in path.split())]
    for step in steps:
        holder = holder[step]
    holder[last] = value
    with pytest.raises(BadInput, match=cause):
        read(json.dumps(document))


def test_damaged_causes_are_refused_or_can_be_used(read):
    refused = 0
    for text in damaged(stored(synthetic_phase(), synthetic_phase(rate=2)), 30):
        try:
            found = read(text).causes
        except BadInput:
            refused += 1
        else:
            assert not found or whole(found).reuse("data", 64).misses(64, 8) >= 0
    assert refused > 10
