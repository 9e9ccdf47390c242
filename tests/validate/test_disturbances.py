"""Neighbours, pre-emption and a hypervisor's moves cost a value, and never bend one."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from calib.backends.cpu.host import identified
from calib.core.samples import parse_visit
from calib.core.trial import Trial
from calib.core.verdict import Verdict
from calib.pipeline.catalogue import read_spec
from calib.validate.attempt import judge_run
from calib.validate.neighbour import QuietRate
from tests.reference import unpacked
from tests.synthetic import machine, plan, quiet_at, sample, visit

ROOT = Path(__file__).parents[2]
MULTIPLY = plan("latency", op="mul_i64")
ZEN_5 = "avx avx2 avx512f avx512_vbmi2 avx_vnni"


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    spec = tmp_path_factory.mktemp("spec") / "spec.cal"
    spec.write_text("target t = cpu()\nmeasure x: cycles { method latency(op = mul_i64) }")
    measure = read_spec(spec).targets[0].definitions["x"]

    def judged(experiment, visits, quiet):
        trial = Trial(measure, experiment, "cycles", machine())
        return judge_run(trial, Verdict.ok("synthetic"), visits, quiet)[0]

    return judged


def multiplies(latency, *probe_rates):
    return visit({(0,): [sample(61 * latency, rate) for rate in probe_rates]})


def watched(on, visits):
    quiet = QuietRate(on)
    for each in visits:
        quiet.observe(each)
    return quiet


def test_visits_that_were_pre_empted_while_they_chose_their_trips_do_not_count(judge):
    """These six are real, and four of them timed one trip."""
    lines = Path(__file__).with_name("preempted-visits.jsonl").read_text().splitlines()
    experiment = plan("bandwidth", footprint=23155712)
    attempt = judge(experiment, [parse_visit(line) for line in lines], quiet_at(5.95))
    assert attempt.stages["stability"].reason.startswith("only 2 of the 5 visits")
    assert attempt.observed == pytest.approx(14, rel=0.05)


@pytest.mark.parametrize(
    "experiment",
    [
        plan("bandwidth", footprint=4096),
        plan("flops", type="fp64"),
        plan("clock"),
        plan("issue"),
        plan("ping_pong"),
        plan("store_forwarding"),
        plan("misses_in_flight", footprint=1 << 20),
        plan("l2_capacity", above=32768),
        plan("l2_eviction", above=32768, size=1 << 20),
        plan("line_size", l1_size=32768, l1_ways=8),
    ],
    ids=lambda experiment: experiment.benchmark.name,
)
def test_no_timings_can_make_the_judge_crash(judge, experiment):
    draw = random.Random(0)

    def row():
        chain = draw.choice((0, 5000, 5000, 5000))
        return [
            chain,
            chain * 2 // 5,
            *draw.choices((0, 1, 90_000, 90_000, 180_000), k=2),
            chain,
            chain * 2 // 5,
        ]

    for _ in range(15):
        visits = [visit({point: [row()] * 3 for point in experiment.points}) for _ in range(6)]
        assert judge(experiment, visits, quiet_at()).stages["stability"].failed


def test_a_light_neighbour_inside_the_probes_slack_does_not_set_the_value(judge):
    light = [multiplies(3.2, 5.78, 5.9, 5.8, 5.92, 5.84, 5.77)] * 9
    assert judge(MULTIPLY, light, quiet_at()).stages["stability"].failed
    assert judge(MULTIPLY, light + [multiplies(3, *[6] * 6)] * 5, quiet_at()).observed == 3


def test_the_odd_sample_that_passes_beside_a_neighbour_does_not_count(judge):
    odd = [multiplies(2.88, 5.2, 6, 5.4, 4.9, 6, 5.1, 5.5, 6, 5.3)] * 9
    assert judge(MULTIPLY, odd, quiet_at()).observed is None
    after_it_left = [multiplies(3, 5.2, 5.4, 4.9, 5.1, 5.5, 5.2, *[6] * 5)] * 9
    assert not judge(MULTIPLY, after_it_left, quiet_at()).stages["stability"].failed


def test_on_an_unlisted_core_a_neighbour_that_never_leaves_is_told_by_its_unsteady_probe(judge):
    unlisted = identified("x86_64", "AuthenticAMD 99 1", "", ZEN_5)
    shared = [multiplies(3.2, 5.4, 5.6, 5.5, 5.55, 5.45, 5.65)] * 9
    assert "throughout" in judge(MULTIPLY, shared, watched(unlisted, shared)).stages["stability"].reason
    seen = shared + [multiplies(3, *[6.64] * 6)] * 5
    attempt = judge(MULTIPLY, seen, watched(unlisted, seen))
    assert (attempt.observed, attempt.stages["stability"].verdict) == (3, "pass")


def test_on_an_unlisted_core_a_steady_neighbour_is_told_by_the_width_that_its_features_imply(judge):
    unlisted, shared = identified("x86_64", "AuthenticAMD 99 1", "", ZEN_5), [multiplies(3.2, *[4] * 6)] * 9
    assert judge(MULTIPLY, shared, watched(unlisted, shared)).stages["stability"].failed


@pytest.mark.parametrize(("run", "is_free"), [("zen3-vm", True), ("zen4-vm-tuned", True), ("zen3-vm", False)])
def test_real_probes_tell_a_free_core_with_no_table(run, is_free):
    files = sorted((unpacked(run) / "raw").glob("latency_*.jsonl"))
    visits = [parse_visit(line) for file in files for line in file.read_text().splitlines()]
    if not is_free:
        free = watched(machine(), visits).rate
        visits = [each for each in visits if watched(machine(), [each] * 3).rate < 0.95 * free]
    assert len(visits) > 30 and watched(machine(), visits).is_of_a_free_core == is_free


def test_a_latency_between_cores_that_changed_during_the_build_is_rejected(judge):
    def passes(*times):
        return [visit({(0,): [sample(8 * ns)] * 6}) for ns in times]

    experiment = plan("ping_pong")
    assert not judge(experiment, passes(*[50] * 13, 53), quiet_at()).stages["stability"].failed
    assert "4.7 times" in judge(experiment, passes(*[50] * 13, 234), quiet_at()).stages["stability"].reason


def test_a_latency_between_cores_names_them():
    bare = machine(core=5, peers=(0, 4))
    assert plan("ping_pong", bare).between == "between CPUs 5 and 4"
    assert "virtual" in plan("ping_pong", replace(bare, features=frozenset({"hypervisor"}))).between
