"""The parts of a clone, from synthetic causes."""

import platform
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from calib.clone.assumed import assumed_causes
from calib.clone.synthesis import branches, layout, walks
from calib.clone.synthesis.designs import Design
from calib.clone.synthesis.footprints import Backdrop, Footprints, Turns
from calib.clone.synthesis.padding import Chains, Padding, added, counts_of, remaining_mix
from calib.clone.synthesis.program import FLAGS
from calib.clone.synthesis.synthesis import Synthesis
from calib.clone.synthesis.tapes import IDLE, tape_for
from calib.clone.synthesis.walks import DATA_TILE, LINE, Shape, Walk
from calib.core.causes import Branches, Causes
from calib.core.profile import Cache, Geometry, Profile

OWN = Geometry(Cache(32 << 10, 8, 64), Cache(32 << 10, 8, 64), Cache(8 << 20, 16, 64))
NOTHING_ELSE = Backdrop((0.01, 0.01), (0, 0), (0, 0), 0, 100)


def lines_visited(placed, visits):
    """As the routines take a tile and move on."""
    at, found = 0, []
    for _ in range(visits):
        found += [(placed.start + at + 8 * word) // LINE for word in placed.offsets]
        at += placed.step
        at = (at - placed.size if at >= placed.size else at) & placed.keep
    return found


@pytest.mark.parametrize("passes", [1, 2, 7])
def test_each_walk_takes_each_of_its_lines_once_a_lap_and_no_others(passes):
    every = [
        Walk(shape, DATA_TILE, passes * shape.columns, 1.5) for shape in (*walks.PLAIN, *walks.IN_COLUMNS)
    ]
    every += [walks.conflict_walk(shape, 1, False) for shape in walks.conflicts(12)[1::4]]
    taken = Counter()
    for each in layout.placed(every, [layout.PRIVATE] * len(every)):
        lap = lines_visited(each, each.walk.tiles)
        assert len(set(lap)) == each.walk.lines and lines_visited(each, 2 * each.walk.tiles) == 2 * lap
        assert max(lap) * LINE < each.end and max(each.offsets) < 1 << 16
        taken.update(set(lap))
    assert set(taken.values()) == {1}


@pytest.mark.parametrize(
    ("design", "missed"),
    [
        (Design(64, 1, 256, 1), 12),  # the quick walk's 320 lines do not fit
        (Design(64, 1, 1024, 1), 2),
        (Design(64, 1, 8192, 1), 0),
        (Design(128, 1, 512, 1), 1),  # the slow one is dense, so a longer line halves its misses
    ],
)
def test_walks_miss_where_the_lines_of_a_lap_do_not_fit(design, missed):
    pair, rates = [Walk(Shape(1, 1), 16, 20, 1), Walk(Shape(1, 1), 16, 200, 1)], np.array([10.0, 2.0])
    turns = Turns(pair, [320, 3200] / rates, 16 / rates, np.zeros(2), rates > 0)
    assert Footprints([design], NOTHING_ELSE).misses(turns, rates, 1e6) == pytest.approx([missed], abs=0.1)


@pytest.mark.parametrize(
    ("shape", "missing"),
    [
        (Shape(1, 256, rivals=3), {"two ways", "two ways, short lines"}),
        (Shape(1, 256, rivals=3, stagger=32), {"two ways"}),
        (Shape(1, 16 * 64 - 1, rivals=5), {"a TLB"}),
    ],
)
def test_a_conflict_misses_only_in_the_designs_that_it_is_for(shape, missing):
    designs = {
        "two ways": Design(64, 256, 2, 1),
        "two ways, short lines": Design(32, 512, 2, 1),
        "eight ways": Design(64, 64, 8, 1),
        "a TLB": Design(4096, 16, 4, 1),
    }
    one = np.ones(1)
    turns = Turns([walks.conflict_walk(shape, 1, False)], one, 100 * one, 0 * one, one > 0)
    found = Footprints([*designs.values()], NOTHING_ELSE).misses(turns, one, 1e6)
    assert {name for name, rate in zip(designs, found, strict=True) if rate > 0.5} == missing


def test_a_tape_gives_the_rates_and_keeps_each_walk_to_its_lanes():
    every, rates = [Walk(Shape(1, 1), 16, 9, 1)] * 3, np.array([30, 3, 0.3])
    tape = tape_for(every, rates, [{0: 1}, {0: 0.5, 1: 0.5}, {1: 1}], [0, 0, 0, 1], 4096)
    visits = Counter((walk, at % 4 == 3) for at, walk in enumerate(tape.visits) if walk != IDLE)
    assert set(visits) == {(0, False), (1, False), (1, True), (2, True)}
    given = [16 * tape.visits.count(walk) * tape.trips / (len(tape.visits) / 4) for walk in range(3)]
    assert given == pytest.approx(tape.rates) and given == pytest.approx(rates, rel=0.03)


def test_the_padding_makes_up_the_mix_that_the_rest_lacks():
    wanted = {
        "load": 300,
        "store": 100,
        "conditional": 120,
        "taken": 90,
        "call": 20,
        "float": 50,
        "divide": 2,
    }
    done = added([({"load": 150, "taken": 30}, 1)])
    ops = Padding(remaining_mix(wanted, done, 800), Chains(10, 0.1, (), 0.2, 1), 0).take(800)
    total = added([(counts_of(ops), 1), (done, 1)])
    assert {name: total[name] for name in wanted} == pytest.approx(wanted, abs=3)


def test_mispredictions_that_a_history_would_learn_are_patterns_until_there_is_no_room():
    original = Branches((12, 11, 10, 8, 7, 6, 5, 4), (), 10, 0)
    shared = branches.share_out(original, 4, 10, 0)
    assert (
        shared.coins == 4 and shared.patterns[branches.LONGEST] > 1 and not shared.patterns[branches.TOSSES]
    )
    for mispredicts in (shared, branches.fitted(shared, 70)):
        seen = sum(rate for each, rate in mispredicts.patterns.items() if each != branches.SHORT)
        assert seen + branches.COIN_FOR_SIMPLE * mispredicts.coins == pytest.approx(10)
    assert branches.fitted(shared, 70).patterns[branches.TOSSES] > 4


def test_a_clone_with_phases_and_threads_prints_one_checksum_on_every_instruction_set(tmp_path):
    metrics = {"l1i_mpki": 2, "l1d_mpki": 20, "llc_mpki": 1, "branch_mpki": 15}
    (phase,) = assumed_causes(Profile(metrics), OWN).phases
    phase = replace(phase, instructions=1_000_000)
    parallel = replace(phase, threads=(0.5, 0.3, 0.2), near=replace(phase.near, shared_read=0.5))
    synthesis = Synthesis(Causes((phase, parallel)), OWN, 1)
    synthesis.choose_walks(0)
    synthesis.write_routines(0)
    program = synthesis.program()
    assert layout.READ in {each.sharing for each in program.data}
    (tmp_path / "clone.c").write_text(program.source())

    others = [arch for arch in ("x86_64", "aarch64", "riscv64") if arch != platform.machine()]
    ways = [(["cc"], [])] + [([f"{arch}-linux-gnu-gcc"], [f"qemu-{arch}"]) for arch in others]
    printed = set()
    for compiler, under in (way for way in ways if all(map(shutil.which, way[0] + way[1]))):
        subprocess.run(
            [*compiler, *FLAGS, "-Wall", "-Werror", "-static", "clone.c"], cwd=tmp_path, check=True
        )
        printed.add(subprocess.check_output([*under, tmp_path / "a.out"]))
    assert len(printed) == 1 and subprocess.check_output([*under, tmp_path / "a.out", "3"]) not in printed
