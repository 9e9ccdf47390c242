"""Tells from the probe whether a sample had its core to itself."""

import math
from collections.abc import Sequence
from itertools import compress, groupby
from statistics import median

from calib.core.machine import Machine
from calib.core.samples import Sample, Visit

CLOCK_DRIFT = 0.015
OF_FREE_RATE = 0.83
# On Zen 3, 4 and 5, the probes of a free core are this steady in over nine visits of ten, and those of a
# shared one in under half.
STEADY = 0.006
LIGHT_NEIGHBOUR = 0.015
IN_A_ROW = 5
NARROW_SLACK = 0.1  # a wider one is for cores that have no second thread, and whose probes wander


def probe_rates(sample: Sample, visit: Visit) -> tuple[float, float]:
    """No-ops per cycle, before the sample and after it."""
    scale, overhead = visit.probe_nops / visit.chain_adds, visit.timer_overhead_ns
    return (
        scale * (sample.chain_before - overhead) / max(1, sample.probe_before - overhead),
        scale * (sample.chain_after - overhead) / max(1, sample.probe_after - overhead),
    )


def clock_held(sample: Sample) -> bool:
    return abs(sample.chain_after - sample.chain_before) <= CLOCK_DRIFT * sample.chain_before


def undisturbed(sample: Sample, visit: Visit, quiet_rate: float) -> bool:
    """A rate that is too high means that the add chain was interrupted."""
    return clock_held(sample) and all(
        abs(rate / quiet_rate - 1) <= visit.probe_slack for rate in probe_rates(sample, visit)
    )


def quiet_samples(samples: Sequence[Sample], visit: Visit, quiet_rate: float, planned: int) -> list[Sample]:
    """A neighbour that slows the add chain too lets the odd sample pass, so a scattered few do not count."""
    passes = [undisturbed(sample, visit, quiet_rate) for sample in samples]
    longest = max((len(list(row)) for passed, row in groupby(passes) if passed), default=0)
    in_a_row = longest >= min(IN_A_ROW, planned)
    return list(compress(samples, passes)) if in_a_row or 2 * sum(passes) >= len(samples) else []


def has_light_neighbour(samples: Sequence[Sample], visit: Visit, quiet_rate: float) -> bool:
    """One that mostly waits costs the probe less than its slack, and dense code up to a tenth."""
    rates = [rate for sample in samples for rate in probe_rates(sample, visit)]
    if not rates or visit.probe_slack > NARROW_SLACK:
        return False
    return median(rates) < (1 - LIGHT_NEIGHBOUR) * quiet_rate and not _is_steady(rates)


def _is_steady(rates: Sequence[float]) -> bool:
    middle = median(rates)
    return median(abs(rate - middle) for rate in rates) <= STEADY * middle


class QuietRate:
    """The probe's rate on a free core: the best that a fair share of visits have agreed on.

    It only rises. It starts near what isa/ lists for the core, in case a neighbour never leaves.
    """

    def __init__(self, machine: Machine) -> None:
        self.rate = max(1.0, OF_FREE_RATE * machine.free_no_op_rate)
        self._listed = machine.free_no_op_rate if machine.microarchitecture else math.inf
        self._seen: list[float] = []
        self._unsteady: list[float] = []

    @property
    def is_of_a_free_core(self) -> bool:
        """Short of a listed rate, only its steadiness tells a free core from one that is always shared."""
        seen, unsteady = (
            sum(rate >= (1 - LIGHT_NEIGHBOUR) * self.rate for rate in rates)
            for rates in (self._seen, self._unsteady)
        )
        return 0.96 * self._listed <= self.rate or unsteady <= seen / 3

    def raise_to(self, rate: float) -> None:
        if rate > 1.01 * self.rate:
            self.rate = round(rate, 3)

    def observe(self, visit: Visit) -> None:
        samples = [sample for run in visit.points[:4] for sample in run.samples if clock_held(sample)]
        rates = sorted(min(probe_rates(sample, visit)) for sample in samples)
        if len(rates) < 3:
            return
        typical = rates[len(rates) * 2 // 3]
        self._seen = sorted([*self._seen, typical], reverse=True)
        every = (rate for sample in samples for rate in probe_rates(sample, visit))
        near = [rate for rate in every if abs(rate / typical - 1) <= visit.probe_slack]
        if visit.probe_slack <= NARROW_SLACK and not (len(near) >= 6 and _is_steady(near)):
            self._unsteady.append(typical)
        enough = max(3, len(self._seen) // 20)
        for first in range(len(self._seen) - enough + 1):
            if self._seen[first + enough - 1] >= 0.985 * self._seen[first]:
                self.raise_to(median(self._seen[first : first + enough]))
                return
