"""Which visits a benchmark gets. The harness is replaced by synthetic samples."""

from dataclasses import replace
from pathlib import Path

import pytest

from calib.build.cache import Cache
from calib.build.cpu import sampling
from calib.build.cpu.job import MAKE_UP_VISITS, Job
from calib.build.progress import Progress
from calib.counters.metrics import CYCLES, INSTRUCTIONS
from calib.methods.method import Finding
from calib.validate.counters import counted_metrics
from calib.validate.neighbour import QuietRate
from tests.synthetic import QUIET_RATE, plan, sample, visit, visit_line

QUIET, SHARED = sample(100), sample(100, probe_rate=QUIET_RATE / 2)
SWEEP = tuple((size,) for size in range(12))


def job_of(points=((0,),), memory_bytes=0, searches=False, **options):
    experiment = plan("latency", op="mul_i64")
    experiment = replace(
        experiment,
        run=replace(experiment.run, points=points, memory_bytes=memory_bytes),
        conclude=lambda timings: Finding(timings[0,].cycles),
        searches=searches,
    )
    return Job("key", experiment, Path("synthetic"), **{"readers": [experiment], "needed": False} | options)


@pytest.fixture
def visited(tmp_path, monkeypatch):
    """Gives the points of each visit. `answer` maps a visit's number and a point to its sample."""

    def run(job, answer, extra_s=sampling.EXTRA_S):
        asked = []

        def harness(binary, points, memory_bytes):
            asked.append(points)
            return visit_line({point: [answer(len(asked), point)] * 6 for point in points})

        monkeypatch.setattr(sampling, "SHORTEST_BATCH_S", 0)
        monkeypatch.setattr(sampling, "harness_arguments", lambda run_plan, *rest: run_plan.points)
        monkeypatch.setattr(sampling, "run_visit", harness)
        quiet = QuietRate(0)
        quiet.raise_to(QUIET_RATE)
        sampler = sampling.Sampler(0, quiet, Cache(tmp_path), Progress())
        sampler.extra_s = extra_s
        sampler.run([job])
        return asked

    return run


def test_five_visits_that_agree_are_enough(visited):
    assert len(visited(job_of(), lambda number, point: QUIET)) == 5


def test_visits_that_disagree_go_on_to_the_plans_end_whatever_the_budget(visited):
    assert len(visited(job_of(), lambda number, point: sample(100 + 3 * number), extra_s=-100)) == 8


@pytest.mark.parametrize("options", [{"wants_every_visit": True}, {"readers": []}])
def test_a_job_that_may_not_end_early_gets_every_planned_visit(visited, options):
    assert len(visited(job_of(**options), lambda number, point: QUIET)) == 8


def test_a_job_goes_on_until_its_strictest_reader_is_settled(visited):
    job = job_of()
    job.readers.append(replace(job.experiment, spread_limit=0.001))
    assert len(visited(job, lambda number, point: sample(100 + number / 5))) == 8


def test_a_sweep_makes_up_only_its_disturbed_points(visited):
    asked = visited(job_of(SWEEP), lambda number, point: SHARED if number < 3 and point == (7,) else QUIET)
    assert asked == [SWEEP] * 3 + [((7,),)] * 2


def test_a_search_is_never_made_up_in_part():
    part = visit({(7,): [QUIET] * 6})
    assert job_of(SWEEP).fits(part) and not job_of(SWEEP, searches=True).fits(part)


@pytest.mark.parametrize(
    ("options", "extra_s", "visits"),
    [
        ({"memory_bytes": 1 << 27}, 0, 8),
        ({"memory_bytes": 1 << 27, "needed": True}, -100, 8 + MAKE_UP_VISITS),
        ({}, 0, 8 + MAKE_UP_VISITS),
        ({}, -sampling.CHEAP_OVERDRAFT_S, 8),
    ],
)
def test_once_the_budget_is_spent_only_needed_and_cheap_jobs_are_made_up(visited, options, extra_s, visits):
    assert len(visited(job_of(**options), lambda number, point: SHARED, extra_s)) == visits


def test_a_visit_that_skipped_the_first_point_adds_nothing_to_its_counters():
    whole = visit({(0,): [QUIET], (1,): [QUIET]}, counts={INSTRUCTIONS: 300, CYCLES: 100})
    part = visit({(1,): [QUIET]}, counts={INSTRUCTIONS: 100, CYCLES: 100})
    assert counted_metrics([whole, part, part])["ipc"] == 3
