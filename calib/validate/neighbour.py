"""Tells from the probe whether a sample had its core to itself."""

from statistics import median

from calib.core.samples import Sample, Visit

CLOCK_DRIFT = 0.015
OF_FREE_RATE = 0.83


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


class QuietRate:
    """The probe's rate on a free core: the best that a fair share of visits have agreed on.

    It only rises. It starts near what isa/ lists for the core, in case a neighbour never leaves.
    """

    def __init__(self, free_no_op_rate: int) -> None:
        self.rate = max(1.0, OF_FREE_RATE * free_no_op_rate)
        self._seen: list[float] = []

    def raise_to(self, rate: float) -> None:
        if rate > 1.01 * self.rate:
            self.rate = round(rate, 3)

    def observe(self, visit: Visit) -> None:
        samples = [sample for run in visit.points[:4] for sample in run.samples if clock_held(sample)]
        rates = sorted(min(probe_rates(sample, visit)) for sample in samples)
        if len(rates) < 3:
            return
        self._seen.append(rates[len(rates) * 2 // 3])
        self._seen = sorted(self._seen, reverse=True)
        enough = max(3, len(self._seen) // 20)
        for first in range(len(self._seen) - enough + 1):
            if self._seen[first + enough - 1] >= 0.985 * self._seen[first]:
                self.raise_to(median(self._seen[first : first + enough]))
                return
