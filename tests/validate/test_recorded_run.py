"""The reference run is real. Its raw samples must still give the values that were published from them."""

from functools import cache
from pathlib import Path

import pytest

import calib
from calib.core.samples import parse_visit
from calib.output_check.files import check_outputs
from calib.pipeline.catalogue import read_spec
from calib.validate.estimate import estimate, sort_samples
from tests.reference import unpacked
from tests.synthetic import machine, plan

ROOT = Path(__file__).parents[2]
ZEN_3 = machine(features=frozenset({"avx", "avx2", "fma", "sse4_1", "popcnt"}), facts={"page_size": 4096})


@cache
def reference_run():
    return calib.load(unpacked("zen3-vm")), read_spec(ROOT / "examples/host.cal").targets[0].definitions


def concluded_again(name):
    """What the recorded samples give, and the parameter as it was recorded."""
    calibration, definitions = reference_run()
    measure, recorded = definitions[name], calibration.parameters[name]

    def lookup(reference):
        return calibration.parameters[reference.name].value, calibration.parameters[reference.name].unit

    arguments = {
        key: held if isinstance(held, str) else held.evaluate(lookup)
        for key, held in measure.arguments.items()
    }
    variants = (plan(measure.method, ZEN_3, variant, **arguments) for variant in range(3))
    experiment = next(
        each for each in variants if recorded.attempts[-1].variant.startswith(f"{each.variant};")
    )
    visits = [
        parse_visit(line)
        for line in (unpacked("zen3-vm") / recorded.attempts[-1].raw).read_text().splitlines()
    ]
    finding = estimate(
        experiment, sort_samples(experiment, visits, calibration.provenance["probe_rate"]), 0
    ).finding
    return finding, recorded


def test_the_reference_run_is_valid():
    assert [each for each in check_outputs([unpacked("zen3-vm")]) if each.exit_status] == []


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("mul_i64_latency", 3),
        ("fma_fp64x4_throughput", 2),
        ("issue_width", 6),
        ("l1d_latency", 4),
        ("l2_latency", 12),
        ("l1d_size", 32768),
        ("l1d_ways", 8),
        ("cache_line_size", 64),
        ("l1i_size", 32768),
        ("l2_size", 524288),
        ("l1_dtlb_entries", 64),
        ("rob_size", 256),
    ],
)
def test_recorded_samples_give_the_recorded_value_and_zen_3s_own(name, published):
    finding, recorded = concluded_again(name)
    assert finding.value == pytest.approx(recorded.value, rel=0.003)
    assert 0.99 * recorded.interval[0] <= published <= 1.01 * recorded.interval[1]


def test_a_windows_step_is_read_at_its_first_slow_point():
    finding, _ = concluded_again("store_queue_size")
    assert finding.between == (62, 64)
