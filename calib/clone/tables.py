"""A profile, and a clone beside its original, as rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from calib.clone.goals import SMALLEST_RATE, SMALLEST_SHARE, curve_of
from calib.core.profile import CACHES, Profile
from calib.report.terminal import Pen, wrapped
from calib.report.wording import amount, number

if TYPE_CHECKING:
    from calib.clone.cloner import Clone

PREFETCHER = "prefetcher_gain"
GAIN_TOLERANCE, NO_EFFECT = 0.05, 0.005
ERROR_NOTE = (
    f"An error is relative to the original's figure. For a miss rate below {SMALLEST_RATE}, or a share below"
    f" {SMALLEST_SHARE}, it is relative to that floor."
)


@dataclass(frozen=True)
class Match:
    """`error` is a share of the original's figure, or of its floor. What was not measured has none."""

    name: str
    original: float
    clone: float | None
    error: float | None
    matched: bool | None
    is_headline: bool = True

    @property
    def verdict(self) -> str:
        return {True: "pass", False: "fail", None: "skipped"}[self.matched]


def matches(clone: "Clone") -> list[Match]:
    rows = []
    for goal in (each for each in clone.goals if each.counted):
        got = goal.found_in(clone.got)
        error = None if got is None else goal.error(got)
        rows.append(
            Match(
                goal.title,
                goal.value,
                got,
                error,
                None if error is None else abs(error) <= goal.tolerance,
                goal.is_own,
            )
        )
    wanted, found = clone.original.sensitivities.prefetcher, clone.got.sensitivities.prefetcher
    if wanted and found:
        same_way = wanted.gain * found.gain > 0 or abs(wanted.gain) < NO_EFFECT
        error = found.gain - wanted.gain
        rows.append(
            Match(PREFETCHER, wanted.gain, found.gain, error, same_way and abs(error) <= GAIN_TOLERANCE)
        )
    elif wanted:
        rows.append(Match(PREFETCHER, wanted.gain, None, None, None))
    sought = {each.name for each in rows}
    others = ((name, value) for name, value in clone.original.metrics.items() if name not in sought)
    return rows + [Match(name, value, None, None, None) for name, value in others if value is not None]


def shown(value: float | None) -> str:
    return "-" if value is None else number(round(value, 3))


def match_table(rows: list[Match], colour: bool) -> str:
    cells = [
        (
            each.name,
            shown(each.original),
            shown(each.clone),
            "" if each.error is None else f"{each.error:+.1%}",
            each.verdict,
        )
        for each in rows
    ]
    heads = ("", "original", "clone", "error", "")
    lines = Pen(colour).columns([heads, *cells], right=[1, 2, 3], statuses=[4])
    return "\n".join([*lines, *wrapped(ERROR_NOTE, "", "")])


def profile_table(profile: Profile) -> str:
    rows = [
        (name, shown(value), profile.sources.get(name) or "")
        for name, value in profile.metrics.items()
        if value is not None
    ]
    lines = [*Pen(False).columns(rows, right=[1])]
    if missing := [name for name, value in profile.metrics.items() if value is None]:
        lines.append(f"  not counted: {', '.join(missing)}")
    for level in CACHES if profile.sensitivities.caches else ():
        curve = ", ".join(
            f"{amount(cache.size, 'B')} {shown(rate)}" for cache, rate in curve_of(profile, level).items()
        )
        lines.append(f"  {level}_mpki by size: {curve}")
    if effect := profile.sensitivities.prefetcher:
        lines.append(f"  prefetchers change IPC by {effect.gain:+.1%} ({effect.source})")
    return "\n".join(lines)
