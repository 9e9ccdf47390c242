"""A cache that the system does not report must not give its figures under the L2's names."""

import pytest

SPEC = """
use cpu.caches
target t = cpu() {
    assume l1d_size = 48 KiB
    assume reported_l2_size = 3 MiB
}
"""


@pytest.mark.parametrize(
    ("near", "far", "status"),
    [(9, 17, "rejected"), (17, 17, "measured"), (12, 40, "measured")],
    ids=["a cache before the L2", "only the L2", "an L2 that is overstated"],
)
def test_the_l2s_latency_must_hold_further_into_it(host, near, far, status):
    host._cycles = lambda _, point: 16 * (near if 48 << 10 < point[0] <= 192 << 10 else far)
    assert host.build(SPEC, "--only", "l2_latency").parameters["l2_latency"]["status"] == status
