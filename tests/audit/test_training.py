"""The use as training input, on synthetic sets whose rule is known."""

import numpy as np
import pytest

from calib.audit import summary
from calib.audit.training import summed_up
from tests.audit.synthetic import audited, table, timed


def test_a_set_that_teaches_the_wrong_rule_is_found_to_harm(tmp_path):
    good, bad = timed(tmp_path / "good.csv", 300, 1), timed(tmp_path / "bad.csv", 1000, 2, inverted=True)
    audit = audited(timed(tmp_path / "real.csv", 200, 0), good, bad, repeats=8)
    curve = audit.training.sets["good"].curve
    assert [step.rows for step in curve] == [4, 16, 64, 256, 300]
    assert curve[0].score.accuracy.mean < 0.9 < 0.97 < curve[-1].score.accuracy.mean
    assert curve[-1].score.speedup.mean == pytest.approx(2**0.5, rel=0.08)
    assert audit.training.sets["bad"].curve[-1].score.speedup.mean == pytest.approx(0.5, rel=0.15)
    assert [row[-1] for row in summary.change_rows(audit)[1:]] == ["no clear effect", "harms"]


def test_speedup_is_a_geometric_mean_over_the_best_fixed_choice_and_a_tie_is_never_wrong(tmp_path):
    times = [(1, 100), (8, 1), (3, 3), (2, 1)]
    rows = [(suite, 10 * suite + at, *pair) for suite in range(3) for at, pair in enumerate(times)]
    made = table(tmp_path / "made.csv", "x,label", [(-1, "GPU")])
    training = audited(table(tmp_path / "real.csv", "suite,x,time_cpu,time_gpu", rows), made).training
    score = training.sets["made"].curve[-1].score
    assert (training.fixed_choice, score.accuracy.mean) == ("cpu", 0.75)
    assert score.speedup.mean == pytest.approx((0.01 * 8 * 2) ** 0.25)
    assert training.baselines["oracle"].speedup.mean == pytest.approx(2)
    assert training.baselines["fixed_choice"].accuracy.mean == 0.5
    assert training.baselines["commonest_label"].accuracy.mean == 0.75


@pytest.mark.parametrize("shared", ["features", "suite", "name"])
def test_a_disguised_copy_of_the_reference_cannot_look_up_the_answers(tmp_path, shared):
    """Neighbours have opposite labels, so only a leak can be right."""
    rows = [(f"s{at}", f"k{at}", at, "ab"[at % 2]) for at in range(8)]
    copies = [
        (
            suite + "x" * (shared != "suite"),
            name + "x" * (shared != "name"),
            x + 0.01 * (shared != "features"),
            y,
        )
        for suite, name, x, y in rows
    ]
    real, copy = (
        table(tmp_path / f"{n}.csv", "suite,name,x,label", r) for n, r in (("r", rows), ("c", copies))
    )
    use = audited(real, copy).training.sets["c"]
    assert (use.withheld, use.curve[-1].rows) == (2, 6)
    assert use.curve[-1].score.accuracy.mean <= 0.5
    if shared == "features":
        assert audited(real, copy, keep_equal=True).training.sets["c"].curve[-1].score.accuracy.mean == 1


def test_a_group_is_held_out_whole(tmp_path):
    """Each group has a label of its own, which only its own rows could teach."""
    rows = [(at // 10, at, at // 10) for at in range(40)]
    real = table(tmp_path / "real.csv", "family,x,label", rows)
    training = audited(real, f"again={real}", group="family").training
    assert [use.curve[-1].score.accuracy.mean for use in training.sets.values()] == [0, 0]
    assert (
        audited(real, f"again={real}", ignored=("family",))
        .training.sets["real"]
        .curve[-1]
        .score.accuracy.mean
        > 0.7
    )


def test_a_seed_repeats_its_result_and_another_does_not(tmp_path):
    sets = timed(tmp_path / "real.csv", 40, 0), timed(tmp_path / "made.csv", 12, 1)
    first, again, other = (audited(*sets, seed=seed).training for seed in (1, 1, 2))
    assert first == again != other


def test_more_repeats_do_not_shrink_the_interval_below_the_doubt_in_the_groups():
    random = np.random.default_rng(0)
    groups = random.uniform(0.3, 0.7, 10)
    repeats = np.array([(random.permutation(groups)[:3].mean(), np.nan) for _ in range(3000)])
    score = summed_up(repeats, groups=10, held_out=3)
    textbook = 2.262 * groups.std(ddof=1) / 10**0.5
    assert score.accuracy.high - score.accuracy.mean == pytest.approx(textbook, rel=0.05)
    assert score.speedup is None


def test_what_cannot_be_scored_says_why(tmp_path):
    bare = table(tmp_path / "bare.csv", "x,y", [(0, 1), (1, 0)])
    real = timed(tmp_path / "real.csv", 20, 0)
    assert "no labels" in audited(real, bare).training.sets["bare"].not_run
    assert "no labels" in audited(bare, real).training.not_run
    assert "one group" in audited(timed(tmp_path / "one.csv", 20, 0, suites=1), real).training.not_run


def test_a_choice_that_the_reference_never_timed_has_no_speedup(tmp_path):
    made = table(tmp_path / "made.csv", "x,y,label", [(0, 0, "fpga")])
    score = audited(timed(tmp_path / "real.csv", 20, 0), made).training.sets["made"].curve[-1].score
    assert (score.accuracy.mean, score.speedup) == (0, None)
