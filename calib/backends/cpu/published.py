"""The published values that the CPU library holds a machine to."""

import tempfile
from functools import cache
from pathlib import Path

from calib.core.checked_spec import Known, Measure
from calib.core.machine import Machine
from calib.pipeline.catalogue import read_spec
from calib.validate.consistency import applies


def published_values(machine: Machine) -> list[tuple[str, Known]]:
    """Each with the name of the measurement that it checks."""
    names = (machine.device, machine.microarchitecture)
    return [(name, known) for name, known in every_published_value() if applies(known, names)]


@cache
def every_published_value() -> tuple[tuple[str, Known], ...]:
    with tempfile.TemporaryDirectory(prefix="calib-") as scratch:
        path = Path(scratch) / "published.cal"
        path.write_text("use cpu.published\ntarget host = cpu()\n", encoding="utf-8")
        definitions = read_spec(path).targets[0].definitions.values()
    measures = (each for each in definitions if isinstance(each, Measure))
    return tuple((measure.name, known) for measure in measures for known in measure.known if known.device)
