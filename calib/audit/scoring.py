"""Scores choices on the reference's rows, and sums up the scores of many repeats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from calib.audit.points import Flags, Floats, Indices, Points

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    accuracy: Estimate
    speedup: Estimate | None


@dataclass(frozen=True)
class Answers:
    """What the reference knows. Choices are numbered; `log_times` has NaN for one that was not timed."""

    labels: Indices
    log_times: Floats
    is_timed: Flags
    fixed_choice: int | None

    @classmethod
    def of(cls, reference: Points, labels: Indices, choices: Sequence[str]) -> "Answers":
        absent = np.full(len(reference), np.nan)
        log_times = np.log(np.column_stack([reference.timings.get(each, absent) for each in choices]))
        timed = [at for at, each in enumerate(choices) if each in reference.timings]
        is_timed = np.asarray(np.isfinite(log_times[:, timed]).all(axis=1) & bool(timed))
        fixed = timed[log_times[is_timed][:, timed].mean(axis=0).argmin()] if is_timed.any() else None
        return cls(labels, log_times, is_timed, fixed)

    def fastest(self, rows: Indices) -> Indices:
        return np.asarray(np.nan_to_num(self.log_times[rows], nan=np.inf).argmin(axis=1))

    def judge(self, rows: Indices, chosen: Indices) -> tuple[float, float]:
        """The accuracy, and the mean logarithm of the speed-up or NaN."""
        taken, right = self.log_times[rows, chosen], chosen == self.labels[rows]
        tied = self.labels[rows] < 0
        right[tied] = taken[tied] == self.log_times[rows[tied], self.fastest(rows[tied])]
        timed = self.is_timed[rows]
        if self.fixed_choice is None or not timed.any():
            return float(right.mean()), math.nan
        return float(right.mean()), float((self.log_times[rows, self.fixed_choice] - taken)[timed].mean())


def summed_up(repeats: Floats, groups: int, held_out: int, least_accuracy: float = 0) -> Score:
    """`repeats` has a row from `judge` for each. A difference of accuracies can be as low as -1."""
    # Repeats share rows, so more of them must not shrink the interval to nothing (Nadeau and Bengio).
    inflation = 1 / len(repeats) + held_out / (groups - held_out)
    quantile = stdtrit(min(len(repeats), groups) - 1, (1 + CONFIDENCE) / 2)
    mean, margin = repeats.mean(axis=0), quantile * np.sqrt(repeats.var(axis=0, ddof=1) * inflation)
    accuracy, log_speedup = np.array([mean, mean - margin, mean + margin]).T
    return Score(
        Estimate(*accuracy.clip(least_accuracy, 1).tolist()),
        None if np.isnan(log_speedup).any() else Estimate(*np.exp(log_speedup.clip(max=700)).tolist()),
    )
