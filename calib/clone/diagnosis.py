"""Says in what way a clone differs from its original. What to do about it is the mixer's business."""

from collections.abc import Sequence
from dataclasses import dataclass

from calib.clone.goals import Goal
from calib.core.profile import Profile
from calib.report.wording import number

# For a figure that is too low, and for one that is too high.
MEANINGS = {
    "ipc": ("the core stalls too much", "the core stalls too little"),
    "l1i_mpki": ("the front end is too efficient", "the front end misses too often"),
    "branch_mpki": ("the branches are too predictable", "the branches are too erratic"),
    "l1d_mpki": ("the data is too local", "the data is too scattered"),
    "llc_mpki": ("too little reaches memory", "too much reaches memory"),
}
OF_THE_MIX = ("the mix has too few of these", "the mix has too many of these")


@dataclass(frozen=True)
class Gap:
    goal: Goal
    got: float

    @property
    def error(self) -> float:
        return self.goal.error(self.got)

    @property
    def text(self) -> str:
        meaning = MEANINGS.get(self.goal.metric, OF_THE_MIX)[self.error > 0]
        got, wanted = (number(each) for each in (self.got, self.goal.value))
        return f"{meaning}: {self.goal.title} is {got}, for {wanted}"


def diagnose(goals: Sequence[Goal], got: Profile, strictness: float = 1) -> list[Gap]:
    """The gaps that pass that share of their tolerance, the weightiest first."""
    gaps = [Gap(goal, goal.found_in(got) or 0) for goal in goals if goal.counted]
    open_gaps = [gap for gap in gaps if abs(gap.error) > strictness * gap.goal.tolerance]
    return sorted(open_gaps, key=lambda gap: -gap.goal.weight * abs(gap.error))
