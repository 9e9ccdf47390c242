"""A tuning of a synthetic machine on which a neighbour comes and goes."""

import pytest

from calib.tune.command import MOST_REMEASURINGS
from tests.pipeline.conftest import host  # noqa: F401

SPEC = """
target chip = cpu()
measure add_fp64_latency: cycles { method latency(op = add_fp64)  range 1 .. 5  optional }
measure add_fp32_latency: cycles { method latency(op = add_fp32)  range 1 .. 2  optional }
emit gem5()
"""


@pytest.fixture
def spoiled(synthetic, request, monkeypatch):
    """The double-precision add reads 9 cycles, and not 3, for as long as `spoiled.builds` lasts."""
    from calib.tune import command

    machine, build = request.getfixturevalue("host"), command.build
    quiet = machine._cycles

    def counted(*arguments):
        machine.builds -= 1
        return build(*arguments)

    machine._cycles = lambda name, point: (
        quiet(name, point) * (3 if "64" in name[:17] and machine.builds >= 0 else 1)
    )
    monkeypatch.setattr(command, "build", counted)
    synthetic.spec.write_text(SPEC)
    synthetic.host = machine
    return machine


def test_a_rejected_probe_that_sets_an_option_is_measured_again(synthetic, spoiled):
    spoiled.builds = 2
    assert synthetic.calib("tune", "--no-fit").status == 0
    assert synthetic.tuning["inputs"]["add_fp64_latency"] == pytest.approx(3)
    assert "notes" not in synthetic.tuning


def test_one_that_sets_no_option_is_not(synthetic, spoiled):
    spoiled.builds = 0
    synthetic.calib("tune", "--no-fit")
    visits = spoiled.visits.copy()
    synthetic.calib("tune", "--no-fit")
    assert visits["latency_add_fp32_61"] and spoiled.visits == visits


def test_one_that_stays_rejected_is_given_up_and_noted(synthetic, spoiled):
    spoiled.builds = 100
    assert synthetic.calib("tune", "--no-fit").status == 0
    (note,) = (note for note in synthetic.tuning["notes"] if "Rejected" in note)
    assert "add_fp64_latency" in note and "add_fp32_latency" not in note
    assert 100 - spoiled.builds == MOST_REMEASURINGS + 2
