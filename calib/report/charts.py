"""Draws a calibration's sweeps and its roofline."""

from calib.core.calibration import Calibration
from calib.core.protocols.overview import overview
from calib.report import drawing
from calib.report.drawing import INKS, LINES, Chart, Key, drawn, stroke
from calib.report.series import BANDWIDTHS, CACHES, PEAKS, footprint_sweeps, levels, peak_rates
from calib.report.wording import amount


def charts(calibration: Calibration) -> list[Chart]:
    device = overview(calibration.target.kind)
    with drawing.own_style():
        bandwidth = _against_footprint(calibration, "read bandwidth", "GB/s")
        return [
            _against_footprint(calibration, "latency", "cycles"),
            *[bandwidth] * bool(bandwidth.svg or device.sweeps_bandwidth),
            _roofline(calibration, f"Roofline of {device.roofline_of}"),
        ]


def _against_footprint(calibration: Calibration, y_label: str, unit: str) -> Chart:
    title, sweeps = f"{y_label.capitalize()} against footprint", footprint_sweeps(calibration, y_label, unit)
    if not sweeps:
        return Chart(title, f"No sweep of {y_label} over footprints gave a curve.")
    axes, keys = drawing.log_axes("footprint", f"{y_label} ({unit})"), []
    for at, sweep in enumerate(sweeps):
        ink = f"line{at % LINES}"
        axes.plot(*zip(*sweep.points, strict=True), marker="o", markersize=3, **stroke(ink, sweep.status))
        keys.append(Key(sweep.name, sweep.status, ink, "the sweep for"))
    caches = [cache for cache in levels(calibration, CACHES, "B") if cache.status == "measured"]
    for cache in caches:
        axes.axvline(cache.value, color=INKS["soft"], linewidth=0.9)
        axes.text(
            cache.value, 1.01, cache.label, transform=axes.get_xaxis_transform(), ha="center", va="bottom"
        )
    drawing.size_ticks(axes)
    sizes = ", ".join(f"{cache.label} {amount(cache.value, 'B')}" for cache in caches)
    note = f"Upright lines mark the measured cache sizes: {sizes}. " if caches else ""
    if any(sweep.status == "rejected" for sweep in sweeps):
        note += "A dashed curve is what a sweep saw; the value sought in it was rejected."
    return drawn(axes, title, note, keys)


def _roofline(calibration: Calibration, title: str) -> Chart:
    peaks, slopes = peak_rates(calibration), levels(calibration, BANDWIDTHS, "GB/s")
    if not peaks or not slopes:
        return Chart(title, "It needs a peak FLOP rate and a bandwidth that both have values.")
    axes = drawing.roofline_axes([peak.value / slope.value for peak in peaks for slope in slopes])
    (left, right), top, keys = axes.get_xlim(), max(peak.value for peak in peaks), []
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
    shown = {key.name for key in keys}
    lacking = [name for name in (*PEAKS, *BANDWIDTHS) if name in calibration.parameters and name not in shown]
    note = "A dashed line was not measured. " if any(key.status != "measured" for key in keys) else ""
    note += f"Left out for want of a usable value: {', '.join(lacking)}." if lacking else ""
    return drawn(axes, title, note, keys)
