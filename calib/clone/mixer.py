"""Chooses each member's share of the instructions.

Counts and cycles add up over the members, nearly. So the shares solve a least-squares problem with no
negative share, and what a measurement shows of the "nearly" is taken off the next goals.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from calib.clone.corpus import LEARNT, PREFETCHED, STALLING, Surveyed
from calib.clone.goals import Goal
from calib.core.profile import Profile

Shares = NDArray[np.float64]
WHOLE = 1000  # the weight of the shares' adding up to one
KIND_OF_MISS, RESTRAINT, STEADINESS = 1.0, 0.02, 0.05
TRUST_IN_A_TIMING = 0.6


class Mixer:
    """`real_mispredicts` is a PMU's count, which only branches that nothing can learn add to."""

    def __init__(
        self, corpus: Sequence[Surveyed], goals: Sequence[Goal], real_mispredicts: float | None
    ) -> None:
        self.corpus, self.goals, self._real_mispredicts = corpus, goals, real_mispredicts
        self._rates = np.array([[rate_of(each, goal) for each in corpus] for goal in goals])
        self._wanted = np.array([_additive(goal, goal.value) for goal in goals])
        self._weights = np.array([goal.weight / _additive(goal, goal.scale) for goal in goals])
        self._surprise = np.zeros(len(goals))

    def nearest(self) -> list[Surveyed]:
        """Every member, by how well it would match alone."""
        distances = np.linalg.norm(self._weights[:, None] * (self._rates - self._wanted[:, None]), axis=0)
        return [self.corpus[at] for at in np.argsort(distances)]

    def solve(self, strided: float, earlier: Shares | None = None) -> Shares:
        """`strided` is the share of the data's misses that a prefetcher could foresee."""
        count, weighted = len(self.corpus), self._weights[:, None] * self._rates
        rows = [*weighted, np.full(count, WHOLE)]
        wanted = [*(self._weights * np.maximum(0, self._wanted - self._surprise)), WHOLE]
        foreseen = np.array([each.member.kind in PREFETCHED for each in self.corpus])
        for goal, rates in zip(self.goals, self._rates, strict=True):
            if goal.metric in ("l1d_mpki", "llc_mpki") and goal.counted:
                rows.append(KIND_OF_MISS * goal.weight / 5 * rates * (foreseen - strided) / goal.scale)
                wanted.append(0)
        if self._real_mispredicts is not None:
            scale = max(1, self._real_mispredicts) / 3
            unlearnt = [each.rates["branch_mpki"] * (each.member.kind not in LEARNT) for each in self.corpus]
            rows.append(np.array(unlearnt) / scale)
            wanted.append(self._real_mispredicts / scale)
        stalls = [each.cycles_an_instruction * (each.member.kind in STALLING) for each in self.corpus]
        rows.append(RESTRAINT * np.array(stalls))
        wanted.append(0)
        if earlier is not None:  # many mixes fit alike, and a leap among them would waste what was measured
            pull = STEADINESS * np.maximum(1, np.linalg.norm(weighted, axis=0)) * (earlier > 0)
            rows += [*np.diag(pull)]
            wanted += [*(pull * earlier)]
        shares: Shares = nnls(np.array(rows), np.array(wanted), maxiter=100 * count)[0]
        return shares / float(shares.sum())

    def learn(self, shares: Shares, got: Profile) -> None:
        for at, (goal, expected) in enumerate(zip(self.goals, self._rates @ shares, strict=True)):
            if (found := goal.found_in(got)) is not None and goal.counted:
                trust = TRUST_IN_A_TIMING if goal.metric == "ipc" else 1
                self._surprise[at] += trust * (_additive(goal, found) - expected - self._surprise[at])
        for at, goal in enumerate(self.goals):
            if goal.cache and not goal.counted:
                known = sorted(
                    (each.cache.size, self._surprise[n])
                    for n, each in enumerate(self.goals)
                    if each.cache and each.counted and each.metric == goal.metric
                )
                self._surprise[at] = np.interp(goal.cache.size, *zip(*known, strict=True))


def rate_of(each: Surveyed, goal: Goal) -> float:
    if goal.metric == "ipc":
        return each.cycles_an_instruction
    if goal.cache is None:
        return each.rates[goal.metric]
    level = each.member.level
    if not level or goal.metric not in (f"{level}_mpki", "llc_mpki"):
        return 0
    return each.rates[f"{level}_mpki"] * each.member.missing(goal.cache)


def _additive(goal: Goal, value: float) -> float:
    """Cycles add up, and their inverse does not."""
    return 1 / value if goal.metric == "ipc" else value
