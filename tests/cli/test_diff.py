"""Every number here is synthetic."""

import json

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.core.calibration import Calibration, Parameter, TargetIdentity
from calib.core.calibration_file import calibration_text

REJECTED = Parameter("rejected", None, "ns", reason="too noisy", observed=10)


def measured(low, high, unit="ns"):
    return Parameter("measured", (low + high) / 2, unit, (low, high))


def assumed(value, unit="ns"):
    return Parameter("assumed", value, unit)


@pytest.fixture
def diff(tmp_path):
    def run(a, b, *flags, compilers=("cc 1", "cc 1")):
        for name, parameters, compiler in zip("ab", (a, b), compilers, strict=True):
            provenance = {"device": "synthetic", "compiler": compiler}
            calibration = Calibration(TargetIdentity("host", "cpu", "x86_64"), provenance, parameters)
            (tmp_path / name).mkdir(exist_ok=True)
            (tmp_path / name / "calibration.json").write_text(calibration_text(calibration))
        places = [str(tmp_path / "a"), str(tmp_path / "b" / "calibration.json")]
        return CliRunner().invoke(main, ["diff", *places, *flags], catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("a", "b", "outcome"),
    [
        (measured(9, 11), measured(10.5, 14), "agrees"),
        (measured(9, 11), measured(11, 12), "agrees"),
        (measured(9, 11), measured(11.1, 12), "differs"),
        (measured(3000, 3200, "MHz"), measured(3.1, 3.3, "GHz"), "agrees"),
        (measured(3, 4, "MHz"), measured(3, 4, "GHz"), "differs"),
        (assumed(32768, "B"), assumed(32, "KB"), "agrees"),
        (assumed(0.1 + 0.2), assumed(0.3), "agrees"),
        (assumed(0), assumed(1), "differs"),
        (assumed(1, "B"), assumed(1e308, "TiB"), "differs"),
        (measured(9, 11), assumed(10), "status_changed"),
        (measured(9, 11), assumed(20), "differs"),
        (measured(9, 11), REJECTED, "status_changed"),
        (REJECTED, REJECTED, "no_value"),
        (measured(9, 11), measured(9, 11, "cycles"), "unit_clash"),
    ],
)
def test_values_are_judged_by_their_intervals_in_either_order(diff, a, b, outcome):
    for pair in (({"x": a}, {"x": b}), ({"x": b}, {"x": a})):
        result = diff(*pair, "--json", "--exit-code")
        assert json.loads(result.stdout)["parameters"]["x"]["outcome"] == outcome
        assert result.exit_code == (0 if outcome in ("agrees", "no_value") else 1)


def test_the_table_sorts_parameters_by_outcome_and_exits_0(diff):
    a = {"slow": measured(9, 11), "same": assumed(1), "lost": measured(9, 11), "old": assumed(2)}
    b = {"slow": measured(0.014, 0.016, "us"), "same": assumed(1), "lost": REJECTED, "new": assumed(3)}
    result = diff(a, b)
    text = " ".join(result.stdout.split())
    assert result.exit_code == 0
    assert (
        "1 beyond their intervals A B change slow 10 ns [9 .. 11] measured 15 ns [14 .. 16] measured +50.0%"
        in text
    )
    assert "1 changed status A B lost 10 ns [9 .. 11] measured - rejected" in text
    assert "1 only in A A old 2 ns assumed 1 only in B B new 3 ns assumed 1 in agreement same" in text


def test_differing_provenance_is_shown_and_does_not_fail(diff):
    result = diff({}, {}, "--exit-code", compilers=("cc 1", "cc 2"))
    assert result.exit_code == 0
    assert "compiler A: cc 1 B: cc 2" in " ".join(result.stdout.split())
    assert "device" not in result.stdout


def test_a_file_that_is_no_calibration_is_bad_input(tmp_path):
    other = tmp_path / "other.json"
    other.write_text("[]")
    result = CliRunner().invoke(main, ["diff", str(other), str(other)])
    assert result.exit_code == 2 and "is not a calibration" in result.stderr
