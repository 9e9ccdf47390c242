"""Draws the page's charts as inline SVG.

Names come from users, so they go in the page's legend and never reach matplotlib.
"""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullLocator

from calib.core.calibration import Calibration, Status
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
from calib.report.wording import amount, number

# Stand-ins that become the style sheet's variables, so that one drawing serves light and dark.
INKS = {
    name: f"#0000{at:02x}"
    for at, name in enumerate(("ink", "soft", "rule", "line0", "line1", "line2", "line3", "line4"), 1)
}
LINES = 5
MOST_TICKS = 6
SETTINGS = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "text.color": INKS["ink"],
    "axes.labelcolor": INKS["soft"],
    "axes.edgecolor": INKS["soft"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": INKS["rule"],
    "xtick.color": INKS["soft"],
    "ytick.color": INKS["soft"],
}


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
    # The user's matplotlibrc must not change the page.
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(cast(Any, {**defaults, **SETTINGS})):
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
    axes, keys = _axes("footprint", f"{y_label} ({unit})"), []
    for at, sweep in enumerate(sweeps):
        ink = f"line{at % LINES}"
        axes.plot(*zip(*sweep.points, strict=True), marker="o", markersize=3, **_stroke(ink, sweep.status))
        keys.append(Key(sweep.name, sweep.status, ink, "the sweep for"))
    caches = measured_caches(calibration)
    _mark_caches(axes, caches)
    _size_ticks(axes)
    sizes = ", ".join(f"{cache.label} {amount(cache.value, 'B')}" for cache in caches)
    note = f"Upright lines mark the measured cache sizes: {sizes}. " if caches else ""
    return Chart(title, note + _caveat(sweeps), _svg(axes, title), tuple(keys))


def _caveat(sweeps: Sequence[Sweep]) -> str:
    rejected = any(sweep.status == "rejected" for sweep in sweeps)
    return "A dashed curve is what a sweep saw; the value sought in it was rejected." if rejected else ""


def _mark_caches(axes: Axes, caches: Sequence[Level]) -> None:
    for cache in caches:
        axes.axvline(cache.value, color=INKS["soft"], linewidth=0.9)
        axes.text(
            cache.value, 1.01, cache.label, transform=axes.get_xaxis_transform(), ha="center", va="bottom"
        )


def _size_ticks(axes: Axes) -> None:
    low, high = (math.log2(end) for end in axes.get_xlim())
    powers = range(math.ceil(low), math.floor(high) + 1)
    step = max(1, math.ceil(len(powers) / MOST_TICKS))
    axes.xaxis.set_major_locator(FixedLocator([2.0**power for power in powers if power % step == 0]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: amount(float(size), "B")))


def _roofline(calibration: Calibration) -> Chart:
    title = "Roofline of one core" if calibration.target.kind == "cpu" else "Roofline of the whole card"
    peaks, slopes = peak_rates(calibration), levels(calibration, BANDWIDTHS, "GB/s")
    if not peaks or not slopes:
        return Chart(title, "It needs a peak FLOP rate and a bandwidth that both have values.")
    ridges = [peak.value / slope.value for peak in peaks for slope in slopes]
    left, right, top = min(ridges) / 16, max(ridges) * 8, max(peak.value for peak in peaks)
    axes, keys = _axes("arithmetic intensity (FLOP/B)", "GFLOP/s"), []
    for at, slope in enumerate(slopes):
        ink = f"line{at % LINES}"
        axes.plot([left, top / slope.value], [left * slope.value, top], **_stroke(ink, slope.status))
        keys.append(Key(slope.name, slope.status, ink, f"{slope.label} {amount(slope.value, 'GB/s')}"))
    for peak in peaks:
        start = peak.value / max(slope.value for slope in slopes)
        axes.plot([start, right], [peak.value] * 2, **_stroke("ink", peak.status))
        axes.annotate(
            peak.label, (right, peak.value), (0, 2), textcoords="offset points", ha="right", va="bottom"
        )
        keys.append(Key(peak.name, peak.status, "ink", f"{peak.label} {amount(peak.value, 'GFLOP/s')}"))
    axes.set_xlim(left, right)
    drawn = {key.name for key in keys}
    lacking = [name for name in (*PEAKS, *BANDWIDTHS) if name in calibration.parameters and name not in drawn]
    note = "A dashed line was not measured. " if any(key.status != "measured" for key in keys) else ""
    note += f"Left out for want of a usable value: {', '.join(lacking)}." if lacking else ""
    return Chart(title, note, _svg(axes, title), tuple(keys))


def _stroke(ink: str, status: Status) -> dict[str, Any]:
    return {"color": INKS[ink], "linewidth": 1.6, "linestyle": "-" if status == "measured" else (0, (3, 2))}


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(4.6, 3.4)).add_axes((0.135, 0.14, 0.82, 0.8))
    axes.set(xscale="log", yscale="log", xlabel=x_label, ylabel=y_label)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(float(value))))
    return axes


def _svg(axes: Axes, title: str) -> str:
    drawing, figure = io.StringIO(), cast(Figure, axes.figure)
    # A salt of its own makes a chart's ids repeatable, and unlike those of the other charts.
    with matplotlib.rc_context({"svg.hashsalt": title}):
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(drawing, format="svg", transparent=True, metadata=unsigned)
    svg = drawing.getvalue()
    svg = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"| xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :])
    svg = re.sub(r"'DejaVu Sans'[^;\"]*", "system-ui, sans-serif", svg)
    for name, stand_in in INKS.items():
        svg = svg.replace(stand_in, f"var(--{name})")
    return re.sub(r"\s*\n\s*", " ", svg)
