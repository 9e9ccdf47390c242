"""Causes that are assumed for a profile of counts. The profiles are synthetic, but for the stored one."""

import random
from itertools import pairwise
from pathlib import Path

import pytest

from calib.clone.assumed import assumed_causes
from calib.clone.figures import USUAL_TLB, counted_at, misses_with
from calib.core.causes import PAGE
from calib.core.causes_check import faults_in
from calib.core.profile import CACHES, Cache, Effect, Geometry, Profile, Sensitivities, read_profile

KIB, MIB = 1 << 10, 1 << 20
GEOMETRY = Geometry(Cache(32 * KIB, 8, 64), Cache(48 * KIB, 12, 64), Cache(32 * MIB, 16, 64))
TLB = Cache(USUAL_TLB[0] * USUAL_TLB[1] * PAGE, USUAL_TLB[1], PAGE)


def assumed(instructions=None, gain=None, geometry=GEOMETRY, **metrics):
    sensitivities = Sensitivities((), None if gain is None else Effect(gain, "synthetic"))
    causes = assumed_causes(
        Profile(metrics, instructions=instructions, sensitivities=sensitivities), geometry
    )
    assert [*faults_in(causes)] == []
    return causes.phases[0]


def test_a_stored_profiles_counts_come_back_at_every_size():
    profile = read_profile(Path(__file__).parents[1] / "formats/format1/profile.json")
    phase = assumed_causes(profile, profile.cachegrind.geometry).phases[0]
    for level in CACHES:
        counts = counted_at(profile, level)
        assert [misses_with(phase, level, each) for each in counts] == pytest.approx([*counts.values()], 0.01)
    missed = phase.branches.simple_conditional + phase.branches.simple_indirect
    assert (missed, phase.instructions) == (
        pytest.approx(profile.metrics["branch_mpki"]),
        profile.instructions,
    )
    assert phase.branches.conditional[-1] < 0.7 * missed


@pytest.mark.parametrize("seed", range(80))
def test_any_counts_come_back_in_causes_that_a_program_could_have(seed):
    draw = random.Random(seed)
    l1d = 10 ** draw.uniform(-1, 2.4)
    figures = {
        "ipc": 10 ** draw.uniform(-2, 0.7),
        "l1i_mpki": draw.choice([0, 10 ** draw.uniform(-3, 1.7)]),
        "l1d_mpki": l1d,
        "llc_mpki": l1d * draw.choice([0, 1, 10 ** draw.uniform(-4, 0)]),
        "branch_mpki": draw.choice([0, draw.uniform(0, 40)]),
        "load_share": draw.uniform(0.25, 0.5),
        "store_share": draw.choice([0, 0.2]),
        "branch_share": draw.uniform(0.1, 0.3),
    }
    figures = {name: value for name, value in figures.items() if draw.random() < 0.7}
    llc = draw.choice([Cache(MIB, 16, 64), Cache(36 * MIB, 9, 64), Cache(512 * MIB, 16, 64)])
    geometry = Geometry(GEOMETRY.l1i, GEOMETRY.l1d, llc)
    phase = assumed(draw.choice([None, 10**6, 10**9, 10**14]), geometry=geometry, **figures)
    branches, mix = phase.branches, phase.work.mix
    found = {f"{each}_mpki": misses_with(phase, each, getattr(geometry, each)) for each in CACHES} | {
        "branch_mpki": branches.conditional[-1] + branches.indirect[-1],
        **{f"{each}_share": mix[each] for each in ("load", "store")},
        "branch_share": mix["conditional"] + mix["indirect"],
    }
    for name in figures.keys() - {"ipc"}:
        assert found[name] == pytest.approx(figures[name], rel=0.02, abs=1e-3), name
    simple = branches.simple_conditional + branches.simple_indirect
    assert simple == pytest.approx(figures.get("branch_mpki", simple))
    assert phase.near.rate + phase.far.rate == pytest.approx(found["l1d_mpki"], rel=0.02)
    for side in phase.code, phase.data:
        assert max(each.first * phase.instructions / 1000 * each.line for each in side[:6]) < 512 * MIB
        for short, long in pairwise(side[:4]):
            for size in 16 * KIB, 256 * KIB, 8 * MIB:
                before, after = (each.at_distance(size / each.line) for each in (short, long))
                assert 0.49 * before - 1e-6 <= after <= 1.35 * before + 1e-6


def test_an_ordinary_program_gets_worse_with_fewer_ways_gains_from_longer_lines_and_misses_a_tlb():
    phase = assumed(ipc=1.8, l1i_mpki=3.17, l1d_mpki=8.49, llc_mpki=0.2)
    for level in "l1i", "l1d":
        shapes = (8, 64), (2, 64), (8, 128)
        usual, few, long = (misses_with(phase, level, Cache(32 * KIB, *shape)) for shape in shapes)
        assert 0.6 * usual < long < usual < 1.08 * usual < few < 2 * usual
    assert 0.2 < misses_with(phase, "dtlb", Cache(64 * PAGE, 4, PAGE)) < 8


@pytest.mark.parametrize(("given", "length"), [(None, 2e8), (10**6, 2e8), (10**9, 1e9), (10**14, 2e8)])
def test_a_length_is_kept_if_a_clone_could_have_it(given, length):
    assert assumed(given, ipc=1.8, l1d_mpki=8.49, llc_mpki=0.2).instructions == length


@pytest.mark.parametrize(("itlb", "dtlb"), [(0.002, 0.05), (0.05, 0.5), (0.5, 5)])
def test_tlb_misses_are_those_of_a_usual_second_level(itlb, dtlb):
    phase = assumed(ipc=1, l1i_mpki=10, l1d_mpki=20, llc_mpki=1, itlb_mpki=itlb, dtlb_mpki=dtlb)
    assert [misses_with(phase, each, TLB) for each in ("itlb", "dtlb")] == pytest.approx([itlb, dtlb], 0.02)


def test_the_time_that_a_miss_takes_tells_a_chase_from_a_stream():
    chase, stream = (assumed(ipc=ipc, l1d_mpki=52, llc_mpki=50, branch_mpki=0).far for ipc in (0.05, 2))
    assert min(chase.serial) > 0.95 and chase.strided < 0.05
    assert stream.serial[-1] < 0.15 and stream.strided > 0.9


def test_the_prefetchers_gain_sets_the_strided_shares():
    none, some, much = (assumed(gain=gain, ipc=1, l1d_mpki=30, llc_mpki=5) for gain in (-0.01, 0.1, 2))
    assert 0 == none.far.strided == none.near.strided < some.far.strided < much.far.strided == 1
