"""Reads and writes calibration.json."""

import json
import re
from pathlib import Path

from calib.core.calibration import Calibration
from calib.core.errors import BadInput
from calib.core.records import Malformed, from_json, to_json

FORMAT = 1
FILE_NAME = "calibration.json"
WITHOUT_VALUE = ("rejected", "unsupported", "not_run")

_LIST_OF_NUMBERS = re.compile(r"\[\n[-+\d\s.,e]+\]")


def calibration_text(calibration: Calibration) -> str:
    document = {"format": FORMAT, **to_json(calibration)}
    text = json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)
    return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def read_calibration(path: Path) -> Calibration:
    """Read a calibration.json, or the one in the folder `path`."""
    if path.is_dir():
        path = path / FILE_NAME
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}") from error
    found = document.get("format") if isinstance(document, dict) else None
    if type(found) is not int or found < 1:
        raise BadInput(f"{path} is not a calibration: it has no format number")
    if found > FORMAT:
        raise BadInput(f"{path} has format {found}, and this calib reads up to {FORMAT}", "upgrade calib")
    try:
        calibration = from_json(Calibration, document)
    except Malformed as error:
        raise BadInput(f"{path} is not a calibration: {error}") from error
    for name, parameter in calibration.parameters.items():
        if (parameter.value is None) != (parameter.status in WITHOUT_VALUE):
            raise BadInput(f"{path}: '{name}' is {parameter.status}, yet its value is {parameter.value}")
    return calibration
