"""Measure, diagnose, change the mix, and measure again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from calib.clone.diagnosis import Gap, diagnose
from calib.clone.goals import Goal, overall_error
from calib.clone.mixer import Mixer, Shares
from calib.clone.workbench import Step, Workbench
from calib.core.profile import Geometry, Profile

MOST_TRIES, FEWEST_TRIES, PATIENCE = 10, 3, 3
CLOSE_ENOUGH = 0.3  # of each tolerance
TIMING_S = 2
TOLD = 4


@dataclass(frozen=True)
class Try:
    steps: Sequence[Step]
    got: Profile
    error: float


@dataclass(frozen=True)
class Search:
    """`log` takes a line of the search's account."""

    bench: Workbench
    mixer: Mixer
    goals: Sequence[Goal]
    geometries: Sequence[Geometry]
    log: Callable[[str], None]

    def steps_for(self, shares: Shares) -> list[Step]:
        return self.bench.plan(
            [(each, float(share)) for each, share in zip(self.mixer.corpus, shares, strict=True)]
        )

    def run(self, strided: float, most_tries: int = MOST_TRIES) -> Try:
        shares, tries = self.mixer.solve(strided), []
        for number in range(1, most_tries + 1):
            steps = self.steps_for(shares)
            got = self.bench.measure(self.bench.trial(steps), self.geometries, TIMING_S)
            tries.append(Try(steps, got, overall_error(self.goals, got)))
            self.mixer.learn(shares, got)
            best = min(tries, key=lambda each: each.error)
            gaps = diagnose(self.goals, got, CLOSE_ENOUGH)
            self.log(f"try {number}: {len(steps)} steps, with a weighted misfit of {tries[-1].error:.3f}")
            for gap in gaps[:TOLD]:
                self.log(f"  diagnosis: {gap.text}")
            stalled = not any(each is best for each in tries[-PATIENCE:])
            if number == most_tries or (
                number >= FEWEST_TRIES and (stalled or not any(map(_is_worth_a_try, gaps)))
            ):
                break
            earlier, shares = shares, self.mixer.solve(strided, shares)
            for remedy in self._remedies(earlier, shares):
                self.log(f"  remedy: {remedy}")
        return best

    def _remedies(self, before: Shares, after: Shares) -> list[str]:
        changes = sorted(
            zip(self.mixer.corpus, before, after, strict=True), key=lambda each: -abs(each[2] - each[1])
        )
        return [
            f"{'more' if now > then else 'less'} of {each.member.title}, from {then:.2%} to {now:.2%}"
            for each, then, now in changes[:TOLD]
            if abs(now - then) >= 5e-5
        ]


def _is_worth_a_try(gap: Gap) -> bool:
    """The leading figures are brought close, and the curves only well within their tolerance."""
    return gap.goal.weight > 1 and (gap.goal.is_own or abs(gap.error) > 2 * CLOSE_ENOUGH * gap.goal.tolerance)
