"""The retry loop, on a synthetic back end and place."""

from contextlib import nullcontext
from dataclasses import replace

import pytest

from calib.core.machine import Machine
from calib.core.progress import Progress
from calib.core.protocols.place import Workspace
from calib.core.trial import NotRun, Samples
from calib.core.verdict import Verdict
from calib.pipeline.cache import Cache
from calib.pipeline.catalogue import read_spec
from calib.pipeline.evaluate import Scope, measure_all
from calib.pipeline.measuring import Measurer
from tests.synthetic_backend import SyntheticSuite

CRASH = Verdict.fail("it crashed")


class ScriptedPlace:
    """Gives its `answers` one by one."""

    identity, turn = "scripted", nullcontext

    def __init__(self, *answers, bar="", refusal=None, **suite):
        self.suite = SyntheticSuite(Machine("x86_64", "synthetic", frozenset()), **suite)
        self.answers, self.bar, self.refusal = list(answers), bar, refusal

    def admit(self, trial):
        if self.refusal:
            raise self.refusal
        return replace(trial, how="as scripted", again="run the script again")

    def seconds_for(self, trials):
        return 0

    def run(self, trials):
        return [self.answers.pop(0) for _ in trials]

    def bar_to_retry(self, trial, following):
        return self.bar


@pytest.fixture
def measured(tmp_path):
    (tmp_path / "spec.cal").write_text("target t = cpu()\nmeasure m: cycles { method latency(op = add_i64) }")
    (target,) = read_spec(tmp_path / "spec.cal").targets

    def at(place):
        measurer = Measurer("cpu", place, Cache(Workspace(tmp_path, Progress(), host=None)))
        return measure_all(Scope(target, {}, frozenset("m"), False, measurer.machine, measurer)).parameters[
            "m"
        ]

    return at


def test_flawed_code_is_never_run_and_each_failure_takes_the_next_variant(measured):
    found = measured(ScriptedPlace(Samples("~9"), Samples("3"), unproved=[0]))
    assert (found.status, found.value) == ("measured", 3)
    assert [(each.variant, each.observed) for each in found.attempts] == [
        ("variant 0; as scripted", None),
        ("variant 1; as scripted", 9),
        ("variant 2; as scripted", 3),
    ]


@pytest.mark.parametrize(("codes", "value", "tries"), [((0, 0, 1), 3, 3), ((0, 0, 0), None, 1)])
def test_flawed_code_is_tried_again_only_while_other_code_is_to_come(measured, codes, value, tries):
    found = measured(ScriptedPlace(Samples("3"), unproved=[0], codes=codes))
    assert (found.value, len(found.attempts)) == (value, tries)


def test_a_rejection_has_no_value_and_the_places_own_remedy_and_is_cached(measured):
    for place in (ScriptedPlace(*[Samples("~9")] * 3), ScriptedPlace()):
        found = measured(place)
        assert (found.status, found.value, found.observed) == ("rejected", None, 9)
        assert found.remedy == "run the script again"


def test_a_place_that_bars_a_retry_says_why(measured):
    found = measured(ScriptedPlace(Samples("~9"), bar="there is no time"))
    assert (found.reason, len(found.attempts)) == ("it is unsteady (there is no time)", 1)


def test_a_crash_is_the_last_try_unless_it_is_retryable_and_is_not_cached(measured):
    assert measured(ScriptedPlace(Samples(failure=CRASH), Samples("3"))).reason == "it crashed"
    assert measured(ScriptedPlace(Samples(failure=CRASH, retryable=True), Samples("3"))).value == 3


def test_what_a_place_cannot_run_is_not_cached(measured):
    found = measured(ScriptedPlace(refusal=NotRun("it is too large", "free some memory")))
    assert (found.status, found.reason, found.remedy) == ("not_run", "it is too large", "free some memory")
    assert measured(ScriptedPlace(Samples("3"))).value == 3
