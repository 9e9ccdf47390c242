"""Chooses what the page's charts show. Each line keeps its parameter's name and status for the legend."""

from dataclasses import dataclass

from calib.core.calibration import Calibration, Curve, Status
from calib.core.units import UnitError, convert

CACHES = {
    "l1d_size": "L1D",
    "l1_size": "L1 + shared",
    "l2_near_size": "near L2",
    "l2_size": "L2",
    "l3_size": "L3",
}
PEAKS = {"peak_fp64_flops": "FP64", "peak_fp32_flops": "FP32"}
# A card's peak where the spec derives none: one SM's rate, of multiply-adds.
SM_RATES = {
    "FP64": ("fma_fp64_throughput", "op/cycle"),
    "FP32": ("fma_fp32_throughput", "op/cycle"),
    "FP16 matrix": ("mma_fp16_fp32_throughput", "MAC/cycle"),
}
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


def levels(calibration: Calibration, labels: dict[str, str], unit: str) -> list[Level]:
    found = []
    for name, label in labels.items():
        parameter = calibration.parameters.get(name)
        if (
            parameter
            and parameter.value is not None
            and (value := _in(unit, parameter.value, parameter.unit))
        ):
            found.append(Level(name, parameter.status, label, value))
    return found


def peak_rates(calibration: Calibration) -> list[Level]:
    """In GFLOP/s."""
    peaks = levels(calibration, PEAKS, "GFLOP/s")
    sms = levels(calibration, {"sm_count": ""}, "")
    clocks = levels(calibration, {"clock": "", "reported_clock": ""}, "MHz")
    if calibration.target.kind != "cuda" or not sms or not clocks:
        return peaks
    for label, (name, unit) in SM_RATES.items():
        for rate in (
            () if any(peak.label == label for peak in peaks) else levels(calibration, {name: label}, unit)
        ):
            if flops := _in("GFLOP/s", 2 * rate.value * sms[0].value * clocks[0].value / 1000, "GFLOP/s"):
                peaks.append(Level(name, "derived", label, flops))
    return peaks


def measured_caches(calibration: Calibration) -> list[Level]:
    return [cache for cache in levels(calibration, CACHES, "B") if cache.status == "measured"]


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
