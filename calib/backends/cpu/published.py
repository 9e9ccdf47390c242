"""The published values that the CPU library holds a machine to."""

import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from calib.core.checked_spec import Known, Measure, Spec
from calib.core.machine import Machine
from calib.validate.consistency import applies


def published_values(machine: Machine, read_spec: Callable[[Path], Spec]) -> list[tuple[str, Known]]:
    """Each with the name of the measurement that it checks."""
    names = (machine.device, machine.microarchitecture)
    return [(name, known) for name, known in every_published_value(read_spec) if applies(known, names)]


@cache
def every_published_value(read_spec: Callable[[Path], Spec]) -> tuple[tuple[str, Known], ...]:
    with tempfile.TemporaryDirectory(prefix="calib-") as scratch:
        path = Path(scratch) / "published.cal"
        path.write_text("use cpu.published\ntarget host = cpu()\n", encoding="utf-8")
        definitions = read_spec(path).targets[0].definitions.values()
    measures = (each for each in definitions if isinstance(each, Measure))
    return tuple((measure.name, known) for measure in measures for known in measure.known if known.device)
