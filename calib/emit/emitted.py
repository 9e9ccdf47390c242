"""What an emitter hands back."""

from collections.abc import Mapping
from dataclasses import dataclass

from calib.core.calibration import Gap


@dataclass(frozen=True)
class Emitted:
    """`files` maps each file's name to its text."""

    files: Mapping[str, str]
    warnings: tuple[str, ...] = ()
    guide: tuple[Gap, ...] = ()
