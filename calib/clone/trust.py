"""For which questions a clone may be trusted, and why."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from calib.clone.matches import Match, shown
from calib.clone.questions import TITLES, Question, Response
from calib.core.profile import Profile

# Shares of a figure: a change that would sway a choice of design, and one that is no change.
MATTERS, LEVEL = 0.05, 0.02
# The share of a figure's slack under which a difference counts for nothing.
TRIFLE = 0.1


@dataclass(frozen=True)
class Answer:
    """`trust` is yes, roughly, no or unknown. `worst_error` leaves out differences that count for nothing."""

    question: str
    trust: str
    reason: str
    evidence: str | None = None
    worst_error: float | None = None
    wrong_direction: bool | None = None

    @property
    def title(self) -> str:
        return TITLES[self.question]


def answer(question: Question) -> Answer:
    points = question.points
    if not points:
        return Answer(question.name, "unknown", "the profile has no figures for it")
    measured = [each for each in points if each.clone is not None]
    felt = [each for each in measured if _apart(each) > TRIFLE * each.limits.slack]
    off = [each for each in felt if each.verdict != "pass"]
    turns = [turn for each in question.responses if each.axis for turn in _wrong_turns(each)]
    is_failure = bool(turns) or any(each.verdict == "fail" for each in off)
    if not is_failure and len(measured) < len(points):
        lacking = next(each for each in points if each.clone is None)
        return Answer(question.name, "unknown", f"the clone's {lacking.name} was not measured")
    worst = max(felt, key=_badness, default=None)
    has_direction = any(each.axis for each in question.responses)
    reasons = [_extent(question.responses, len(measured) - len(off), len(measured))]
    if worst:
        reasons.append(f"worst {worst.gap} {_place(worst, points)}")
    else:
        widest = max(map(_apart, measured))
        reasons.append(f"at most {shown(widest)} apart" if widest else "the same in both")
    if turns:
        reasons.append(_turn(*max(turns, key=lambda turn: abs(turn[1].original - turn[0].original))))
    elif has_direction:
        reasons.append("never the wrong way")
    return Answer(
        question.name,
        "no" if is_failure else "roughly" if off else "yes",
        "; ".join(reasons),
        question.evidence,
        worst.error if worst else None,
        bool(turns) if has_direction else None,
    )


def never_answered(original: Profile) -> list[str]:
    share = original.kernel_share
    took = "whose share of the time is not known" if share is None else f"which took {share:.1%} of the time"
    return [
        f"the kernel, {took}",
        "replacement other than LRU",
        "anything that depends on the data's values",
        "locks and waiting",
    ]


def _apart(point: Match) -> float:
    return abs((point.clone or 0) - point.original)


def _badness(point: Match) -> tuple[int, float]:
    return ("pass", "near", "fail").index(point.verdict), abs(
        math.inf if point.error is None else point.error
    )


def _wrong_turns(response: Response) -> Iterator[tuple[Match, Match]]:
    """Any two designs that the programs rank differently, where one of them changes by enough to matter."""
    for start, end in combinations((each for each in response.points if each.clone is not None), 2):
        moves = (start.original, end.original), (start.clone or 0, end.clone or 0)
        changes = [after - before for before, after in moves]
        if changes[0] * changes[1] >= 0:
            continue
        sizes = [(abs(after - before), min(before, after)) for before, after in moves]
        least = TRIFLE * start.limits.slack
        if all(change > max(LEVEL * figure, least / 4) for change, figure in sizes) and any(
            change > max(MATTERS * figure, least) for change, figure in sizes
        ):
            yield start, end


def _design(point: Match) -> str:
    return point.design or "the profiled size"


def _place(point: Match, points: Sequence[Match]) -> str:
    is_one_metric = len({each.metric for each in points}) == 1 and len(points) > 1
    return f"at {_design(point)}" if is_one_metric else f"in {point.name}"


def _extent(responses: Sequence[Response], close: int, count: int) -> str:
    figures = f"{close} of {count} close"
    first = next(each for each in responses if each.points)
    return (
        f"{figures}, from {_design(first.points[0])} to {_design(first.points[-1])}"
        if first.axis
        else figures
    )


def _turn(start: Match, end: Match) -> str:
    original, clone = (
        " to ".join(shown(getattr(each, side)) for each in (start, end)) for side in ("original", "clone")
    )
    return (
        f"the wrong way from {_design(start)} to {_design(end)} (the original {original}, the clone {clone})"
    )
