"""The plan of what a build would rent, and the user's consent to it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from calib.core.errors import BadInput
from calib.core.progress import Progress, Row
from calib.core.protocols.remote import Quote
from calib.report.terminal import columns
from calib.report.wording import counted


@dataclass(frozen=True)
class RemoteLimits:
    """`jobs` remote targets run at once. With `agreed`, nobody is asked before `budget` dollars are spent."""

    jobs: int = 16
    budget: float | None = None
    agreed: bool = False


def approve(plan: Sequence[tuple[Row, Quote]], limits: RemoteLimits, progress: Progress) -> None:
    """Raises BadInput unless all of them may start."""
    most = math.ceil(100 * sum(quote.most for _, quote in plan)) / 100
    extras = {quote.provider: quote.extras for _, quote in plan}
    header = ("target", "instance", "an hour", "says", "minutes", "at most")
    rows = [
        (row.target, row.place, f"${each.per_hour:.4f}", each.source, str(each.minutes), f"${each.most:.3f}")
        for row, each in plan
    ]
    lines = [
        f"this build would start {counted(len(rows), 'instance')} on {' and '.join(extras)}:",
        *columns([header, *rows], right=[2, 4, 5]),
        f"the most that it can cost is ${most:.2f}, with {'; '.join(extras.values())}, before tax",
    ]
    progress.announce("\n".join(lines))
    if limits.budget is not None and not most <= limits.budget:
        raise BadInput(
            f"nothing was started: ${most:.2f} is over the budget of ${limits.budget:g}",
            "raise --budget, shorten `time_limit`, or build fewer with --target",
        )
    if not ((limits.agreed and limits.budget is not None) or progress.confirm("Start them?")):
        raise BadInput("nothing was started, for want of consent", f"give it with --yes --budget {most:.2f}")
