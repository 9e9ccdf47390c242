"""What a tuning aims at, and which of a calibration's values it rests on."""

from collections.abc import Collection, Mapping

from calib import simulators
from calib.core.calibration import Calibration
from calib.core.errors import BadInput
from calib.core.protocols.simulator import Wanted
from calib.core.tuning import value_of
from calib.simulators.inputs import Inputs, units_of

# A virtual machine's memory comes and goes, and no probe's reading follows it.
NOT_TIMED = ("dram_size",)


def in_units(emitter: str, calibration: Calibration, units: Mapping[str, str]) -> dict[str, float]:
    """As the emitter reads them, so that a time becomes cycles by the clock. What cannot is left out."""
    wanted = dict(simulators.parameters(emitter, calibration.target.arch))
    wanted |= {name: Wanted(unit) for name, unit in units.items()}
    inputs, found = Inputs(emitter, wanted, calibration, {}), {}
    for name in units:
        try:
            found[name] = inputs.calibrated(name)
        except BadInput:
            continue
    return {name: value for name, value in found.items() if value}


def rests_on(emitter: str, calibration: Calibration, probes: Collection[str]) -> list[str]:
    """A reported figure counts only where it stands in for a value."""
    wanted = simulators.parameters(emitter)
    unused = {each.reported for name, each in wanted.items() if value_of(calibration, name) is not None}
    return [name for name in dict.fromkeys((*units_of(wanted), *probes)) if name not in {*unused, *NOT_TIMED}]
