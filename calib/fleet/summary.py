"""The part of a calibration that a comparison shows. It is small, so that hundreds fit in memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from calib.core.calibration import Calibration
from calib.core.privacy import as_public
from calib.report.difference import Side
from calib.report.series import Level, Sweep, footprint_sweeps, levels, peak_rates


@dataclass(frozen=True)
class Roof:
    """Double precision against DRAM, in GFLOP/s and GB/s."""

    peak: Level | None
    bandwidth: Level | None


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
    def level(name: str, unit: str) -> Level | None:
        return next(iter(levels(calibration, {name: name}, unit)), None)

    target, cited = calibration.target, as_public(calibration.provenance)
    peak = next((each for each in peak_rates(calibration) if each.label == "FP64"), None)
    one_core = whole = Roof(peak, level("dram_bandwidth", "GB/s"))
    if target.kind != "cpu":
        one_core = Roof(None, None)
    elif not ((cores := level("core_count", "")) and cores.value == 1):
        whole = Roof(level("peak_fp64_flops_all_cores", "GFLOP/s"), level("dram_bandwidth_all_cores", "GB/s"))
    device, date, compiler = (str(cited.get(key) or "") for key in ("device", "date", "compiler"))
    return Summary(
        *(target.name, target.name, file, target.kind, target.arch, device, date, compiler),
        cited["place"] if isinstance(cited.get("place"), dict) else {},
        any(each.status == "simulated" for each in calibration.parameters.values()),
        {name: Side(p.status, p.value, p.unit, p.interval) for name, p in calibration.parameters.items()},
        tuple(footprint_sweeps(calibration, "latency", "cycles") or _steps(calibration)),
        one_core,
        whole,
    )


def _steps(calibration: Calibration) -> list[Sweep]:
    """In place of a sweep: each level's latency up to its size, as far as the sizes are known."""
    points, start = [], 0.0
    for name in ("l1d", "l2", "l3", "dram") if calibration.target.kind == "cpu" else ("l1", "l2", "dram"):
        latency = levels(calibration, {f"{name}_latency": ""}, "cycles")
        size = levels(calibration, {f"{name}_size": ""}, "B") if name != "dram" else []
        if not latency or not (size or start):
            break
        end = size[0].value if size else 4 * start
        points += [(start or end / 8, latency[0].value), (end, latency[0].value)]
        if not size:
            break
        start = end
    return [Sweep("levels", "derived", tuple(points))] if points else []
