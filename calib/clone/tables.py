"""A profile, and a clone beside its original, as rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from calib.clone.goals import TOLERANCE, Goal, curve_of
from calib.core.profile import CACHES, MISSES, Profile
from calib.report.terminal import columns, wrapped
from calib.report.wording import amount, number

PREFETCHER = "prefetcher_gain"
# Differences that no program would feel: misses in a thousand instructions, and shares.
NEAR_RATE, NEAR_SHARE, NEAR_GAIN = 0.2, 0.01, 0.05
NO_EFFECT = 0.005
ERROR_NOTE = (
    "An error is relative to the original's figure. One that is too large is `near`, and no failure, if the"
    f" two differ by at most {NEAR_RATE} in a miss rate, {NEAR_SHARE} in a share, or {NEAR_GAIN} in a gain."
)


@dataclass(frozen=True)
class Match:
    """`tolerance` is a share of the original's figure, and `slack` is a difference."""

    name: str
    original: float
    clone: float | None = None
    tolerance: float = 0
    slack: float = 0
    is_headline: bool = True

    @property
    def error(self) -> float | None:
        if self.clone is None or (self.clone and not self.original):
            return None
        return (self.clone - self.original) / (abs(self.original) or 1)

    @property
    def verdict(self) -> str:
        if self.clone is None:
            return "skipped"
        if self.error is not None and abs(self.error) <= self.tolerance:
            return "pass"
        return "near" if abs(self.clone - self.original) <= self.slack else "fail"

    @property
    def matched(self) -> bool | None:
        return {"pass": True, "fail": False}.get(self.verdict)


def matches(goals: Sequence[Goal], original: Profile, got: Profile) -> list[Match]:
    rows = []
    for goal in (each for each in goals if each.counted):
        slack = 0 if goal.metric == "ipc" else NEAR_RATE if goal.metric in MISSES else NEAR_SHARE
        rows.append(Match(goal.title, goal.value, goal.found_in(got), goal.tolerance, slack, goal.is_own))
    wanted, found = original.sensitivities.prefetcher, got.sensitivities.prefetcher
    if wanted and found:
        same_way = wanted.gain * found.gain > 0 or abs(wanted.gain) < NO_EFFECT
        rows.append(Match(PREFETCHER, wanted.gain, found.gain, TOLERANCE, NEAR_GAIN * same_way))
    elif wanted:
        rows.append(Match(PREFETCHER, wanted.gain))
    sought = {each.name for each in rows}
    others = ((name, value) for name, value in original.metrics.items() if name not in sought)
    return rows + [Match(name, value) for name, value in others if value is not None]


def shown(value: float | None) -> str:
    """To the digits that an error can be checked by, however small the figure."""
    return "-" if value is None else number(value)


def match_table(rows: Sequence[Match]) -> str:
    cells = [("", "original", "clone", "error", "")]
    for each in rows:
        error = "" if each.error is None else f"{each.error:+.1%}"
        cells.append((each.name, shown(each.original), shown(each.clone), error, each.verdict))
    return "\n".join([*columns(cells, right=[1, 2, 3], statuses=[4]), *wrapped(ERROR_NOTE, "", "")])


def profile_table(profile: Profile) -> str:
    counted = {name: value for name, value in profile.metrics.items() if value is not None}
    rows = [(name, number(value), profile.sources.get(name) or "") for name, value in counted.items()]
    lines = [*columns(rows, right=[1])]
    if missing := [name for name in profile.metrics if name not in counted]:
        lines.append(f"  not counted: {', '.join(missing)}")
    for level in CACHES if profile.sensitivities.caches else ():
        curve = (f"{amount(at.size, 'B')} {number(rate)}" for at, rate in curve_of(profile, level).items())
        lines.append(f"  {level}_mpki by size: {', '.join(curve)}")
    if effect := profile.sensitivities.prefetcher:
        lines.append(f"  prefetchers change IPC by {effect.gain:+.1%} ({effect.source})")
    return "\n".join(lines)
