"""Reads and writes calibration.json."""

import json
import re
from pathlib import Path

from calib.core.calibration import Calibration
from calib.core.errors import BadInput
from calib.core.stored import read_stored, stored_text

FORMAT = 1
FILE_NAME = "calibration.json"
WITHOUT_VALUE = ("rejected", "unsupported", "not_run")

_LIST_OF_NUMBERS = re.compile(r"\[\n[-+\d\s.,e]+\]")


def calibration_text(calibration: Calibration) -> str:
    text = stored_text(calibration, FORMAT, indent=1)
    return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text)


def read_calibration(path: Path) -> Calibration:
    """Read a calibration.json, or the one in the folder `path`."""
    if path.is_dir():
        path = path / FILE_NAME
    calibration = read_stored(path, Calibration, FORMAT)
    for name, parameter in calibration.parameters.items():
        if (parameter.value is None) != (parameter.status in WITHOUT_VALUE):
            raise BadInput(f"{path}: '{name}' is {parameter.status}, yet its value is {parameter.value}")
        if parameter.interval and parameter.interval[0] > parameter.interval[1]:
            raise BadInput(f"{path}: the interval of '{name}' runs backwards")
    return calibration
