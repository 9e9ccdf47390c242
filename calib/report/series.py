"""Chooses what a calibration's charts show. A line keeps its parameter's name and status for the legend."""

from dataclasses import dataclass

from calib.core.calibration import Calibration, Curve, Status
from calib.core.protocols.overview import overview
from calib.core.units import UnitError, convert

CACHES = {
    "l1d_size": "L1D",
    "l1_size": "L1 + shared",
    "l2_near_size": "near L2",
    "l2_size": "L2",
    "l3_size": "L3",
}
PEAKS = {"peak_fp64_flops": "FP64", "peak_fp32_flops": "FP32"}
BANDWIDTHS = {
    "l1d_bandwidth": "L1D",
    "l1_bandwidth": "L1",
    "l2_bandwidth": "L2",
    "l3_bandwidth": "L3",
    "dram_bandwidth": "DRAM",
}
SMALLEST, LARGEST = 1e-6, 1e15  # what a logarithmic axis is asked to hold


@dataclass(frozen=True)
class Level:
    """A parameter's value in a chart's unit."""

    name: str
    status: Status
    label: str
    value: float


@dataclass(frozen=True)
class Sweep:
    name: str
    status: Status
    points: tuple[tuple[float, float], ...]


def level(calibration: Calibration, name: str, unit: str, label: str = "") -> Level | None:
    parameter = calibration.parameters.get(name)
    if parameter and parameter.value is not None and (value := _in(unit, parameter.value, parameter.unit)):
        return Level(name, parameter.status, label, value)
    return None


def levels(calibration: Calibration, labels: dict[str, str], unit: str) -> list[Level]:
    return [found for name, label in labels.items() if (found := level(calibration, name, unit, label))]


def peak_rates(calibration: Calibration) -> list[Level]:
    """In GFLOP/s. One that the spec does not give is derived from the rate of one of the device's units."""
    device, peaks = overview(calibration.target.kind), levels(calibration, PEAKS, "GFLOP/s")
    count = level(calibration, device.unit_count, "")
    clock = level(calibration, "clock", "MHz") or level(calibration, "reported_clock", "MHz")
    for label, (name, unit) in device.unit_rates.items():
        rate = level(calibration, name, unit)
        if count and clock and rate and all(peak.label != label for peak in peaks):
            flops = 2 * rate.value * count.value * clock.value / 1000
            peaks += [Level(name, "derived", label, flops)] * (SMALLEST <= flops <= LARGEST)
    return peaks


def footprint_sweeps(calibration: Calibration, y_label: str, unit: str) -> list[Sweep]:
    """The deciding tries' curves. A curve was seen even where the value read off it was rejected."""
    sweeps: dict[Curve, Sweep] = {}
    for name, parameter in calibration.parameters.items():
        curve = parameter.attempts[-1].curve if parameter.attempts else None
        if curve and (curve.x_label, curve.y_label) == ("footprint", y_label):
            pairs = ((_in("B", x, curve.x_unit), _in(unit, y, curve.y_unit)) for x, y in curve.points)
            if points := tuple(sorted((x, y) for x, y in pairs if x and y)):
                sweeps.setdefault(curve, Sweep(name, parameter.status, points))
    return list(sweeps.values())


def _in(unit: str, value: float, own_unit: str) -> float | None:
    """None for what cannot be drawn: a spec may give a familiar name any unit and any value."""
    try:
        converted = convert(value, own_unit, unit)
    except UnitError:
        return None
    return converted if SMALLEST <= converted <= LARGEST else None
