"""What an emitter hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from calib.core.calibration import Gap


@dataclass(frozen=True)
class Emitted:
    """`files` maps each file's name to its text, and `settings` each option to its value there."""

    files: Mapping[str, str]
    warnings: tuple[str, ...] = ()
    guide: tuple[Gap, ...] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
