"""A cache that the system does not report must not give its figures under the L2's names."""

import pytest

SPEC = """
use cpu.caches
target t = cpu() {
    assume l1d_size = 48 KiB
    assume reported_l2_size = 3 MiB
}
"""


@pytest.mark.parametrize(("middle_latency", "status"), [(9, "rejected"), (17, "measured")])
def test_the_l2s_latency_must_hold_further_into_it(bench, middle_latency, status):
    bench._cycles = lambda _, point: 16 * (middle_latency if 48 << 10 < point[0] <= 192 << 10 else 17)
    assert bench.build(SPEC, "--only", "l2_latency").parameters["l2_latency"]["status"] == status
