"""How a CPU's results are charted and compared."""

from calib.core.protocols.overview import Overview

OVERVIEW = Overview(
    "one core", ("l1d", "l2", "l3"), sweeps_bandwidth=True, unit_count="core_count", whole_suffix="_all_cores"
)
