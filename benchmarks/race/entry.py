"""calib's side of a race: one cold build."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import calib
from benchmarks.timed import Timed, timed_calib

EXAMPLES = Path(__file__).parents[2] / "examples"


def cold(command: str, spec: Path, out: Path, *flags: str) -> tuple[Timed, calib.Calibration]:
    took = timed_calib(
        command, spec, "--out", out, *flags, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    if took.status > 1:
        sys.exit(f"calib {command} {spec} failed with status {took.status}")
    return took, calib.load(next(out.glob("*/calibration.json")))


def only(names: Iterable[str]) -> list[str]:
    return [word for name in names for word in ("--only", name)]
