"""Measures a mix, says what is off, changes the mix, and measures again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from calib.clone.goals import Goal, overall_error, unmet
from calib.clone.mixer import Mixer
from calib.clone.runner import MixRunner, Step
from calib.core.profile import Geometry, Profile

MOST_TRIES, FEWEST_TRIES, PATIENCE = 10, 3, 3
CLOSE_ENOUGH = 0.3  # of each tolerance
TIMING_S = 2
TOLD = 4


@dataclass(frozen=True)
class Try:
    runner: MixRunner
    steps: Sequence[Step]
    got: Profile
    error: float


def search(
    runner: MixRunner,
    mixer: Mixer,
    geometries: Sequence[Geometry],
    strided: float,
    log: Callable[[str], None],
) -> Try:
    """The best of its tries."""
    shares, tries = mixer.solve(strided), []
    for number in count(1):
        steps = runner.plan(mixer.corpus, shares)
        got = runner.measure(runner.trial(steps), geometries, TIMING_S)
        tries.append(Try(runner, steps, got, overall_error(mixer.goals, got)))
        mixer.learn(shares, got)
        best, gaps = min(tries, key=lambda each: each.error), unmet(mixer.goals, got, CLOSE_ENOUGH)
        log(f"try {number}: {len(steps)} steps, with a weighted misfit of {tries[-1].error:.3f}")
        for goal in gaps[:TOLD]:
            log(f"  diagnosis: {goal.diagnosis(got)}")
        is_improving = any(each is best for each in tries[-PATIENCE:])
        goes_on = is_improving and any(_is_worth_a_try(goal, got) for goal in gaps)
        if number == MOST_TRIES or (number >= FEWEST_TRIES and not goes_on):
            break
        before, shares = shares, mixer.solve(strided, shares)
        changes = sorted(
            zip(mixer.corpus, before, shares, strict=True), key=lambda each: -abs(each[2] - each[1])
        )
        for each, then, now in changes[:TOLD]:
            if abs(now - then) >= 5e-5:
                change = f"{'more' if now > then else 'less'} of {each.member.title}"
                log(f"  remedy: {change}, from {then:.2%} to {now:.2%}")
    return best


def _is_worth_a_try(goal: Goal, got: Profile) -> bool:
    """The leading figures are brought close, and the curves only well within their tolerance."""
    return goal.weight > 1 and (goal.is_own or abs(goal.error(got)) > 2 * CLOSE_ENOUGH * goal.tolerance)
