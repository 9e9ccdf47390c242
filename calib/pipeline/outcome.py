"""What a build gives for one target."""

from dataclasses import dataclass, field
from pathlib import Path

from calib.core.calibration import Calibration
from calib.core.fill import Spent


@dataclass(frozen=True)
class Outcome:
    """`emitted` are the simulator files. `failures` fail the build, and `warnings` do not.

    `notices` are the warnings that are about files from earlier builds. `spent` is what a model took, and
    `unfilled` says of each required measure that had no fill to judge what can be done.
    """

    calibration: Calibration
    folder: Path
    emitted: tuple[Path, ...]
    failures: tuple[str, ...]
    warnings: tuple[str, ...]
    notices: tuple[str, ...] = ()
    spent: Spent = field(default_factory=Spent)
    unfilled: tuple[str, ...] = ()
