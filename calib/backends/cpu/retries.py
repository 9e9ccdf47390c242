"""How a failed try leads to the next, and what all the tries come to."""

from dataclasses import replace

from calib.backends.cpu.sampling import Job
from calib.core.benchmark import RunPlan

MORE_VISITS = 6


class RetryBudget:
    """On a busy machine, trying every optional measurement again would double the build's length."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._paid_for: set[str] = set()

    def affords(self, job: Job) -> bool:
        """Measurements that share the job pay once."""
        cost = 2 * MORE_VISITS * job.seconds_a_visit
        if job.key not in self._paid_for and cost <= self._seconds:
            self._paid_for.add(job.key)
            self._seconds -= cost
        return job.key in self._paid_for


def harder(plan: RunPlan, variant: int) -> RunPlan:
    samples = plan.samples + plan.samples * variant // 2
    return replace(plan, visits=plan.visits + MORE_VISITS * variant, samples=samples)
