"""Draws the page's charts as inline SVG.

Names come from users, so they go in the page's legend and never reach matplotlib.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from calib.core.calibration import Calibration, Status
from calib.report.drawing import INKS, LINES, inline_svg, log_axes, own_style, size_ticks, stroke
from calib.report.series import (
    BANDWIDTHS,
    PEAKS,
    Level,
    Sweep,
    footprint_sweeps,
    levels,
    measured_caches,
    peak_rates,
)
from calib.report.wording import amount


@dataclass(frozen=True)
class Key:
    """One entry of a legend. `ink` names a colour of the style sheet."""

    name: str
    status: Status
    ink: str
    text: str


@dataclass(frozen=True)
class Chart:
    """`note` is the caption, or says what is missing when there is no `svg`."""

    title: str
    note: str
    svg: str = ""
    keys: tuple[Key, ...] = ()


def charts(calibration: Calibration) -> list[Chart]:
    with own_style():
        bandwidth = _against_footprint(calibration, "read bandwidth", "GB/s")
        expected = (
            bool(bandwidth.svg) or calibration.target.kind == "cpu"
        )  # the gpu library has no such sweep
        return [
            _against_footprint(calibration, "latency", "cycles"),
            *[bandwidth] * expected,
            _roofline(calibration),
        ]


def _against_footprint(calibration: Calibration, y_label: str, unit: str) -> Chart:
    title, sweeps = f"{y_label.capitalize()} against footprint", footprint_sweeps(calibration, y_label, unit)
    if not sweeps:
        return Chart(title, f"No sweep of {y_label} over footprints gave a curve.")
    axes, keys = log_axes("footprint", f"{y_label} ({unit})"), []
    for at, sweep in enumerate(sweeps):
        ink = f"line{at % LINES}"
        axes.plot(*zip(*sweep.points, strict=True), marker="o", markersize=3, **stroke(ink, sweep.status))
        keys.append(Key(sweep.name, sweep.status, ink, "the sweep for"))
    caches = measured_caches(calibration)
    _mark_caches(axes, caches)
    size_ticks(axes)
    sizes = ", ".join(f"{cache.label} {amount(cache.value, 'B')}" for cache in caches)
    note = f"Upright lines mark the measured cache sizes: {sizes}. " if caches else ""
    return Chart(title, note + _caveat(sweeps), inline_svg(axes, title), tuple(keys))


def _caveat(sweeps: Sequence[Sweep]) -> str:
    rejected = any(sweep.status == "rejected" for sweep in sweeps)
    return "A dashed curve is what a sweep saw; the value sought in it was rejected." if rejected else ""


def _mark_caches(axes: Axes, caches: Sequence[Level]) -> None:
    for cache in caches:
        axes.axvline(cache.value, color=INKS["soft"], linewidth=0.9)
        axes.text(
            cache.value, 1.01, cache.label, transform=axes.get_xaxis_transform(), ha="center", va="bottom"
        )


def _roofline(calibration: Calibration) -> Chart:
    title = "Roofline of one core" if calibration.target.kind == "cpu" else "Roofline of the whole card"
    peaks, slopes = peak_rates(calibration), levels(calibration, BANDWIDTHS, "GB/s")
    if not peaks or not slopes:
        return Chart(title, "It needs a peak FLOP rate and a bandwidth that both have values.")
    ridges = [peak.value / slope.value for peak in peaks for slope in slopes]
    left, right, top = min(ridges) / 16, max(ridges) * 8, max(peak.value for peak in peaks)
    axes, keys = log_axes("arithmetic intensity (FLOP/B)", "GFLOP/s"), []
    for at, slope in enumerate(slopes):
        ink = f"line{at % LINES}"
        axes.plot([left, top / slope.value], [left * slope.value, top], **stroke(ink, slope.status))
        keys.append(Key(slope.name, slope.status, ink, f"{slope.label} {amount(slope.value, 'GB/s')}"))
    for peak in peaks:
        start = peak.value / max(slope.value for slope in slopes)
        axes.plot([start, right], [peak.value] * 2, **stroke("ink", peak.status))
        axes.annotate(
            peak.label, (right, peak.value), (0, 2), textcoords="offset points", ha="right", va="bottom"
        )
        keys.append(Key(peak.name, peak.status, "ink", f"{peak.label} {amount(peak.value, 'GFLOP/s')}"))
    axes.set_xlim(left, right)
    drawn = {key.name for key in keys}
    lacking = [name for name in (*PEAKS, *BANDWIDTHS) if name in calibration.parameters and name not in drawn]
    note = "A dashed line was not measured. " if any(key.status != "measured" for key in keys) else ""
    note += f"Left out for want of a usable value: {', '.join(lacking)}." if lacking else ""
    return Chart(title, note, inline_svg(axes, title), tuple(keys))
