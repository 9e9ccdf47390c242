"""The stages after the first, on synthetic samples."""

from dataclasses import replace

import pytest

from calib.core.trial import Trial
from calib.core.verdict import Verdict
from calib.counters.metrics import L1D_MISSES, L1D_READS
from calib.pipeline.catalogue import read_spec
from calib.validate.attempt import judge_run
from calib.validate.neighbour import QuietRate
from tests.synthetic import machine, plan, quiet_at, sample, visit

CHAIN, STREAM = 61, 231  # instructions a trip


@pytest.fixture
def judge(tmp_path):
    def judged(visits, method="latency", lines="", on=None, earlier=()):
        unit = "cycles" if method == "latency" else "op/cycle"
        spec = tmp_path / "spec.cal"
        spec.write_text(f"target t = cpu()\nmeasure x: {unit} {{ method {method}(op = mul_i64)\n{lines} }}")
        measure = read_spec(spec).targets[0].definitions["x"]
        trial = Trial(measure, plan(method, op="mul_i64"), unit, on or machine(), earlier)
        return judge_run(trial, Verdict.ok("synthetic"), visits, quiet_at())[0]

    return judged


def chains(*latencies, sampled=None, **options):
    return [visit({(0,): [sample(CHAIN * cycles, **(sampled or {}))] * 6}, **options) for cycles in latencies]


def streams(*rates):
    return [visit({(0,): [sample(STREAM / rate)] * 6, (1,): [sample(CHAIN * 0.5)] * 6}) for rate in rates]


def verdicts(attempt):
    return "".join(verdict.verdict[0] for verdict in attempt.stages.values())


def test_steady_samples_give_a_value_inside_its_interval(judge):
    attempt = judge(chains(2.99, 3, 3, 3, 3, 3, 3.01))
    assert verdicts(attempt) == "pspps"
    assert 2.98 < attempt.interval[0] < attempt.observed == 3 < attempt.interval[1] < 3.02


def test_samples_taken_beside_a_neighbour_do_not_count_however_many_they_are(judge):
    attempt = judge(chains(*[5] * 20, sampled={"probe_rate": 3}) + chains(*[3] * 5))
    assert (attempt.observed, attempt.samples_disturbed, attempt.stages["stability"].verdict) == (
        3,
        120,
        "pass",
    )


def test_a_neighbour_that_never_leaves_is_a_rejection_though_the_samples_look_stable(judge):
    attempt = judge(chains(*[5] * 9, sampled={"probe_rate": 3}))
    assert "neighbour" in attempt.stages["stability"].reason
    assert (verdicts(attempt), attempt.observed) == ("psfss", None)


def test_an_interrupted_sample_is_set_aside_and_counted(judge):
    attempt = judge([visit({(0,): [sample(CHAIN * 3)] * 5 + [sample(CHAIN * 9)]})] * 5)
    assert (attempt.observed, attempt.outliers, max(attempt.samples)) == (3, 5, 3)


def test_twice_the_iterations_in_the_same_time_is_rejected(judge):
    stability = judge(chains(*[3] * 9, sampled={"doubling": 1})).stages["stability"]
    assert stability.failed
    assert stability.reason == "twice the work took 1.00 times as long"


def test_visits_that_disagree_are_rejected(judge):
    stability = judge(chains(3, 3, 3, 3.3, 3.6, 3.6, 3.6)).stages["stability"]
    assert stability.failed
    assert "spread" in stability.reason


def test_a_wrong_result_is_rejected_whatever_its_time(judge):
    assert "wrong result" in judge(chains(*[3] * 8) + chains(3, correct=False)).stages["stability"].reason


def test_a_throttled_majority_of_visits_does_not_set_a_peak(judge):
    assert judge(streams(*[1.4] * 8, *[2] * 5), "throughput").observed == pytest.approx(2, rel=1e-3)
    assert judge(streams(*[1.4] * 8, 2, 2), "throughput").stages["stability"].failed


def test_a_steady_try_may_not_be_slower_than_an_unsteady_one_before_it(judge):
    first = judge(streams(2, 2, 2), "throughput")
    assert (
        "earlier try" in judge(streams(*[1.5] * 9), "throughput", earlier=(first,)).stages["stability"].reason
    )


def test_a_rate_above_what_the_core_can_issue_is_rejected(judge):
    assert "more than the core can issue" in judge(streams(*[9] * 9), "throughput").stages["range"].reason


def test_a_chain_faster_than_a_cycle_an_instruction_is_rejected(judge):
    assert judge(chains(*[0.2] * 9)).stages["range"].failed


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("range 2 .. 4", "pspps"),
        ("range 4 .. 8", "pspfs"),
        ('known 3.1 within 5% from "guide"', "psppp"),
        ('known 4 within 5% from "guide"', "psppf"),
        ('known 4 from "guide" on "zen 3"', "psppf"),
        ('known 4 from "guide" on "Zen 4"', "pspps"),
        ('known 4 from "guide" on "en 3"', "pspps"),
    ],
)
def test_the_specs_limits_decide_their_own_stages(judge, lines, expected):
    assert verdicts(judge(chains(*[3] * 9), lines=lines, on=machine(microarchitecture="Zen 3"))) == expected


@pytest.mark.parametrize(
    ("options", "verdict", "reason"),
    [
        ({"no_pmu": "", "counts": {L1D_READS: 1000, L1D_MISSES: 1}}, "pass", "99.9%"),
        ({"no_pmu": "", "counts": {L1D_READS: 1000, L1D_MISSES: 500}}, "fail", "50%"),
        ({"no_pmu": "", "counts": {L1D_READS: 1000}}, "skipped", "did not count"),
        ({"no_pmu": "", "counts": {L1D_READS: 0, L1D_MISSES: 0}}, "skipped", "did not count"),
        ({"no_pmu": "absent"}, "skipped", "no PMU"),
        ({"no_pmu": "denied"}, "skipped", "not permitted"),
    ],
)
def test_a_counter_passes_only_when_it_was_counted(judge, options, verdict, reason):
    counters = judge(chains(*[3] * 9, **options), lines="expect counter l1d_hit_rate > 99%").stages[
        "counters"
    ]
    assert counters.verdict == verdict
    assert reason in counters.reason


def test_counted_cycles_are_used_in_place_of_the_add_chain(judge):
    counted = [*sample(CHAIN * 3), CHAIN * 4000, CHAIN * 8000]
    assert judge([visit({(0,): [counted] * 6}, no_pmu="")] * 9).observed == 4


def test_the_systems_figure_checks_a_measurement_and_does_not_replace_it(tmp_path):
    spec = tmp_path / "spec.cal"
    spec.write_text("target t = cpu()\nmeasure x: KiB { method l1d_geometry(find = size) }")
    experiment = plan("l1d_geometry", find="size")
    cycles = {
        (s, n): [sample(64 if n <= 8 * max(1, 4096 // s) else 200)] * 2 for s, n in experiment.run.points
    }
    trial = Trial(read_spec(spec).targets[0].definitions["x"], experiment, "B", machine())
    for reported, verdict in ((32768, "pass"), (49152, "fail")):
        on = replace(trial, machine=machine(facts={"l1d_size": reported}))
        attempt, _ = judge_run(on, Verdict.ok("synthetic"), [visit(cycles)] * 5, quiet_at())
        assert (attempt.observed, attempt.stages["consistency"].verdict) == (32, verdict)


def test_the_quiet_rate_is_the_best_that_several_visits_agree_on():
    quiet = QuietRate(machine())
    for rate in (3, 3, 3, 9, 6, 3, 6, 6, 3):
        quiet.observe(chains(3, sampled={"probe_rate": rate})[0])
    assert quiet.rate == 6


def test_a_neighbour_there_from_the_start_cannot_lower_the_quiet_rate_of_a_known_core():
    quiet = QuietRate(machine(microarchitecture="Zen 3", free_no_op_rate=6))
    for seen in chains(*[3] * 9, sampled={"probe_rate": 3}):
        quiet.observe(seen)
    assert quiet.rate > 4.5
