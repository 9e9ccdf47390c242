"""The plan of what a build would rent, and the user's consent to it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from calib.core.errors import BadInput
from calib.core.progress import Progress
from calib.report.terminal import columns
from calib.report.wording import counted

if TYPE_CHECKING:
    from calib.places.aws.ec2 import Quote


@dataclass(frozen=True)
class Reach:
    """`jobs` remote targets run at once. With `agreed`, nobody is asked before `budget` dollars are spent."""

    jobs: int = 16
    budget: float | None = None
    agreed: bool = False


def approve(quotes: Mapping[str, tuple[str, "Quote"]], reach: Reach, progress: Progress) -> None:
    """Raises BadInput unless all of them may start."""
    most = math.ceil(100 * sum(quote.most for _, quote in quotes.values())) / 100
    rows = [
        (name, label, f"${quote.per_hour:.4f}", quote.source, str(quote.minutes), f"${quote.most:.3f}")
        for name, (label, quote) in quotes.items()
    ]
    header = ("target", "instance", "an hour", "says", "minutes", "at most")
    progress.announce(
        "\n".join(
            [
                f"this build would start {counted(len(rows), 'instance')} on AWS:",
                *columns([header, *rows], right=[2, 4, 5]),
                f"the most that it can cost is ${most:.2f}, with disks, addresses and S3, before tax",
            ]
        )
    )
    if reach.budget is not None and not most <= reach.budget:
        raise BadInput(
            f"nothing was started: ${most:.2f} is over the budget of ${reach.budget:g}",
            "raise --budget, shorten `time_limit`, or build fewer with --target",
        )
    if not ((reach.agreed and reach.budget is not None) or progress.confirm("Start them?")):
        raise BadInput("nothing was started, for want of consent", f"give it with --yes --budget {most:.2f}")
