"""calib: measure a processor, prove the benchmarks, and emit a simulator configuration.

`__all__` is the whole API. The modules below this one may change in any release.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from calib.core.calibration import Calibration, CheckResult, Parameter
from calib.core.calibration_file import read_calibration
from calib.core.errors import BadInput, CalibError, MissingTool
from calib.core.verdict import Verdict
from calib.core.version import VERSION as __version__

__all__ = [
    "BadInput",
    "CalibError",
    "Calibration",
    "CheckResult",
    "MissingTool",
    "Parameter",
    "Verdict",
    "__version__",
    "calibrate",
    "load",
]


def calibrate(
    spec: str | PathLike[str],
    out: str | PathLike[str] = "outputs",
    *,
    targets: Sequence[str] = (),
    only: Sequence[str] = (),
    raw: str | PathLike[str] | None = None,
    force: bool = False,
    budget: float | None = None,
) -> dict[str, Calibration]:
    """Do what `calib build` does, and return each target's calibration by name.

    `targets`, `only` and `raw` are its --target, --only and --from.
    A rejection does not raise: it is a parameter whose `status` says so and whose `value` is None.
    Giving a `budget`, in dollars, is the consent to start instances on AWS that cost no more than it.
    """
    from calib.core.progress import Progress
    from calib.pipeline.build import build, require_fills
    from calib.pipeline.catalogue import read_spec
    from calib.pipeline.options import Options
    from calib.pipeline.remote.budget import RemoteLimits

    options = Options(
        Path(out),
        targets=(targets,) if isinstance(targets, str) else targets,
        only=(only,) if isinstance(only, str) else only,
        raw=None if raw is None else Path(raw),
        force=force,
        limits=RemoteLimits(budget=budget, agreed=True),
    )
    outcomes = list(build(read_spec(Path(spec)), options, Progress()))
    require_fills([text for outcome in outcomes for text in outcome.unfilled])
    return {outcome.calibration.target.name: outcome.calibration for outcome in outcomes}


def load(path: str | PathLike[str]) -> Calibration:
    """Read a calibration.json, or the one in a target's folder."""
    return read_calibration(Path(path))


def __dir__() -> list[str]:
    """So that completion offers the API, and not what this module imports."""
    return list(__all__)
