"""A clone beside its original. Every profile here is synthetic."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.cli.clone import hand_over
from calib.clone.assumed import assumed_causes
from calib.clone.comparison import compare
from calib.clone.figures import misses_with
from calib.clone.finished import Clone, Part
from calib.clone.matches import WITH_CAUSES, Match
from calib.clone.questions import COUNTED, TITLES, Question, Response
from calib.clone.trust import answer
from calib.core.causes import DISTANCES, Branches, Causes, Misses, Phase, Reuse, Work, set_counts
from calib.core.profile import Cache, Effect, Geometry, Profile, Reading, Sensitivities, read_profile

GEOMETRY = Geometry(Cache(32 << 10, 8, 64), Cache(32 << 10, 8, 64), Cache(8 << 20, 16, 64))
FIGURES = {
    "ipc": 1.5,
    "l1i_mpki": 3.0,
    "l1d_mpki": 9.0,
    "llc_mpki": 0.5,
    "branch_mpki": 6.0,
    "load_share": 0.3,
}
STORED = Path(__file__).parents[1] / "formats/format1/profile.json"


@cache
def synthetic(**changed):
    figures = FIGURES | changed
    counted = Reading("synthetic", {name: figures[name] for name in figures if name != "ipc"}, None, GEOMETRY)
    profile = Profile(figures, cachegrind=counted, device="<a synthetic one>", kernel_share=0.25)
    return replace(profile, causes=assumed_causes(profile, GEOMETRY))


def with_phases(*changes):
    phase = synthetic().causes.phases[0]
    return replace(synthetic(), causes=Causes(tuple(replace(phase, **each) for each in changes)))


def trust(original, got):
    return {each.question: each.trust for each in compare(original, got).answers}


def distrusted(original, got):
    return {name: found for name, found in trust(original, got).items() if found != "yes"}


@pytest.mark.parametrize(
    ("metric", "value", "verdict"),
    [
        *(("ipc", 1.57, "pass"), ("ipc", 1.6, "near"), ("ipc", 1.33, "fail")),
        *(("l1d_mpki", 9.25, "pass"), ("l1d_mpki", 9.3, "near"), ("l1d_mpki", 10, "fail")),
        *(("llc_mpki", 0.35, "near"), ("llc_mpki", 0.75, "fail"), ("branch_mpki", 5.3, "fail")),
        *(("load_share", 0.37, "pass"), ("load_share", 0.15, "fail")),
    ],
)
def test_only_a_failure_of_ipc_or_a_miss_rate_keeps_the_search_from_converging(metric, value, verdict):
    got = replace(synthetic(), metrics=FIGURES | {metric: value}, cachegrind=None)
    comparison = compare(synthetic(), got)
    row = next(each for each in comparison.matches if each.name == metric)
    assert (row.verdict, row.error) == (verdict, pytest.approx(value / FIGURES[metric] - 1))
    assert comparison.unconverged == [row] * (verdict == "fail" and metric != "load_share")


def test_a_clone_that_could_not_be_timed_has_not_converged():
    got = replace(synthetic(), metrics=FIGURES | {"ipc": None})
    assert [each.name for each in compare(synthetic(), got).unconverged] == ["ipc"]


@pytest.mark.parametrize(
    ("original", "clone", "expected", "is_wrong_way"),
    [
        ((10.42, 8.49), (10, 8.56), "yes", False),
        ((10.42, 8.49), (8.6, 8.56), "roughly", False),
        ((10.42, 8.49), (8.3, 8.56), "no", True),
        ((9, 8.5), (8.3, 8.56), "no", True),
        ((18.3, 18.5), (20.5, 18.9), "yes", False),
        ((8.6, 8.4), (8.4, 8.6), "yes", False),
        ((9, 8.7, 8.4), (8.5, 8.6, 8.7), "no", True),
        ((1.72, 0.3), (0.078, 0.005), "no", False),
        ((0.15, 0.1), (0.01, 0.005), "roughly", False),
        ((0.01, 0), (0.001, 0.004), "yes", False),
        ((10, 8), (10, None), "unknown", None),
        ((10, 8), (20, None), "no", False),
    ],
)
def test_a_clone_is_trusted_if_it_is_close_and_goes_the_same_way(original, clone, expected, is_wrong_way):
    pairs = enumerate(zip(original, clone, strict=True))
    points = [Match("l1d_mpki", *pair, WITH_CAUSES.other_design, f"{at} ways", at) for at, pair in pairs]
    found = answer(Question("l1d_ways", COUNTED, [Response("", points, "ways")]))
    assert (found.trust, found.wrong_direction) == (expected, is_wrong_way)


def test_a_fault_spoils_the_questions_that_rest_on_it_and_no_others():
    phase = synthetic().causes.phases[0]
    assert trust(synthetic(), synthetic()) == dict.fromkeys(TITLES, "yes")
    lines = phase.reuse("data", 64)
    rows = [list(each) for each in lines.sets]
    rows[set_counts(64).index(256)][1] = 8.3
    fewer_ways = tuple(replace(each, sets=rows) if each is lines else each for each in phase.data)
    faults = {
        "l1d_ways": {"data": fewer_ways},
        "predictor": {"branches": replace(phase.branches, conditional=(20,) * 8)},
        "window": {"work": replace(phase.work, cycles=(1,) * 6)},
        "prefetcher": {"near": replace(phase.near, strided=0.9)},
        "mix": {"work": replace(phase.work, mix={**phase.work.mix, "float": 0.3})},
        "threads": {"threads": (0.5, 0.5)},
    }
    for question, fault in faults.items():
        assert distrusted(synthetic(), with_phases(fault)) == {question: "no"}
    shared = with_phases({"near": replace(phase.near, shared_written=0.5)})
    assert distrusted(shared, synthetic()) == {"threads": "no"}


def test_phases_must_come_in_the_same_order():
    quiet, busy = {"counts": {"l1d_mpki": 2}}, {"counts": {"l1d_mpki": 16}}
    assert distrusted(with_phases(quiet, busy), with_phases(quiet, busy)) == {}
    for got in with_phases(busy, quiet), synthetic():
        assert distrusted(with_phases(quiet, busy), got) == {"phases": "no"}


def test_what_was_not_counted_in_either_is_unknown():
    bare = with_phases({"branches": Branches(), "work": Work(), "near": Misses(), "far": Misses()})
    assert distrusted(bare, bare) == dict.fromkeys(("predictor", "window", "prefetcher", "mix"), "unknown")


def test_a_profile_of_counts_is_judged_by_those_alone():
    stored = read_profile(STORED)
    got = replace(
        stored, causes=assumed_causes(stored, stored.cachegrind.geometry), sensitivities=Sensitivities()
    )
    comparison = compare(stored, got)
    real = {value for each in (stored, *stored.sensitivities.caches) for value in each.metrics.values()}
    assert {each.original for each in comparison.matches} <= real
    assert {each.verdict for each in comparison.matches} == {"pass"}
    assert "l1d_mpki at 48 KiB" in [each.name for each in comparison.matches]
    known = {each.question: each.trust for each in comparison.answers if each.trust != "unknown"}
    assert known == {"l1i_size": "yes", "l1d_size": "yes", "llc_size": "yes", "mix": "roughly"}


def test_one_count_answers_no_question_and_has_a_wider_tolerance():
    original = Profile({"ipc": 1.62, "l1d_mpki": 9.7, "dtlb_mpki": 4, "retiring": 0.4})
    comparison = compare(replace(original, sensitivities=Sensitivities((), Effect(0.2, ""))), synthetic())
    assert {each.trust for each in comparison.answers} == {"unknown"}
    assert {each.name: each.verdict for each in comparison.matches} == {
        **{"ipc": "pass", "l1d_mpki": "pass", "dtlb_mpki": "fail"},
        **{"prefetcher_gain": "skipped", "retiring": "skipped"},
    }


def test_a_search_that_did_not_converge_says_so_and_writes_its_files(tmp_path, capsys):
    parts = [Part(0, "walk", 64, "a <walk>", 1)]
    assert hand_over(Clone("", "", parts, synthetic(), synthetic(l1d_mpki=18.0)), tmp_path, False, False) == 1
    said, record = capsys.readouterr(), json.loads((tmp_path / "clone.json").read_text())
    assert "did not converge to within 10%: l1d_mpki is +100% (18 for 9)" in said.err
    assert "which took 25.0% of the time" in said.out
    assert (record["converged"], record["kernel_share"], record["plan"][0]["phase"]) == (False, 0.25, 0)
    assert CliRunner().invoke(main, ["validate", str(tmp_path / "clone.json")]).exit_code == 0
    page = (tmp_path / "report.html").read_text()
    assert page.index("did not converge") < page.index("be trusted") < page.index("<svg")
    assert all(f'id="{name}"' in page for name in TITLES) and "<walk>" not in page


@pytest.mark.parametrize("strict", [False, True])
def test_another_failure_counts_only_if_strict(tmp_path, capsys, strict):
    original, got = (Profile({"ipc": 1, "load_share": share}) for share in (0.3, 0.1))
    assert hand_over(Clone("", "", (), original, got), tmp_path, strict, True) == strict
    said = capsys.readouterr()
    assert json.loads(said.out)["converged"] and "did not match: load_share" in said.err


def test_only_the_clone_of_another_profile_is_kept(tmp_path):
    for source, ipc in ("first", 1), ("again", 1), ("other", 2):
        hand_over(Clone(source, "", (), Profile({"ipc": ipc}), Profile({"ipc": ipc})), tmp_path, False, False)
    assert [path.read_text() for path in tmp_path.glob(".earlier-*/clone.c")] == ["again"]


def test_loops_over_code_and_data_that_each_fit_the_last_level_miss_if_both_do_not():
    loop = Reuse(64, 0.01, (10,) * DISTANCES.index(3072))
    phase = Phase(10**9, (loop,), (loop,))
    missed = [misses_with(phase, "llc", Cache(64 * lines, lines, 64)) for lines in (4096, 8192)]
    assert missed == pytest.approx([20, 0.02])
