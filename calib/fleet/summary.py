"""The part of a calibration that a comparison shows. It is small, so that hundreds fit in memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from calib.core.calibration import Calibration
from calib.core.privacy import as_public
from calib.core.protocols.overview import overview
from calib.report.difference import Side, sides_of
from calib.report.series import Level, Sweep, footprint_sweeps, level, peak_rates


@dataclass(frozen=True)
class Roof:
    """Double precision against DRAM, in GFLOP/s and GB/s."""

    peak: Level | None = None
    bandwidth: Level | None = None


@dataclass(frozen=True)
class Summary:
    """`label` is unlike any other's in the comparison. `whole` is all of the cores, or one card."""

    label: str
    target: str
    file: str
    kind: str
    arch: str
    device: str
    date: str
    compiler: str
    place: Mapping[str, Any]
    simulated: bool
    parameters: Mapping[str, Side]
    latency: tuple[Sweep, ...]
    one_core: Roof
    whole: Roof

    def stated(self, key: str) -> float | None:
        """A number that its place gave."""
        held = self.place.get(key)
        return held if isinstance(held, int | float) and held is not True and 0 < held < 1e12 else None


def summarised(calibration: Calibration, file: str) -> Summary:
    target, cited = calibration.target, as_public(calibration.provenance)
    device, date, compiler = (str(cited.get(key) or "") for key in ("device", "date", "compiler"))
    return Summary(
        *(target.name, target.name, file, target.kind, target.arch, device, date, compiler),
        cited["place"] if isinstance(cited.get("place"), dict) else {},
        any(each.status == "simulated" for each in calibration.parameters.values()),
        sides_of(calibration),
        tuple(footprint_sweeps(calibration, "latency", "cycles") or _steps(calibration)),
        *_roofs(calibration),
    )


def _roofs(calibration: Calibration) -> tuple[Roof, Roof]:
    """That of one core, if the device is measured by the core, and that of the whole device."""
    device = overview(calibration.target.kind)
    peak = next((each for each in peak_rates(calibration) if each.label == "FP64"), None)
    measured = Roof(peak, level(calibration, "dram_bandwidth", "GB/s"))
    if not device.whole_suffix:
        return Roof(), measured
    if (cores := level(calibration, device.unit_count, "")) and cores.value == 1:
        return measured, measured
    peak = level(calibration, f"peak_fp64_flops{device.whole_suffix}", "GFLOP/s")
    return measured, Roof(peak, level(calibration, f"dram_bandwidth{device.whole_suffix}", "GB/s"))


def _steps(calibration: Calibration) -> list[Sweep]:
    """In place of a sweep: each level's latency up to its size, as far as the sizes are known."""
    points, start = [], 0.0
    for name in (*overview(calibration.target.kind).caches, "dram"):
        latency = level(calibration, f"{name}_latency", "cycles")
        size = level(calibration, f"{name}_size", "B") if name != "dram" else None
        if not latency or not (size or start):
            break
        end = size.value if size else 4 * start
        points += [(start or end / 8, latency.value), (end, latency.value)]
        if not size:
            break
        start = end
    return [Sweep("levels", "derived", tuple(points))] if points else []
