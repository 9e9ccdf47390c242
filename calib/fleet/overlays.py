"""Every machine's latency curve and roofline, drawn over one another."""

import colorsys
from collections.abc import Sequence

from matplotlib.axes import Axes

from calib.core.calibration import Status
from calib.fleet.summary import Roof, Summary
from calib.report.charts import Chart
from calib.report.drawing import inline_svg, log_axes, own_style, size_ticks, stroke

GOLDEN = 0.381966  # successive hues stay as far apart as they can
DASHED = "Dashed steps join the levels' values. A dashed curve is a sweep whose own value was rejected."


def colour(number: int) -> str:
    """Of middle lightness, so that it shows on light and on dark."""
    channels = colorsys.hls_to_rgb((0.58 + number * GOLDEN) % 1, 0.45, 0.7)
    return "#" + "".join(f"{round(255 * each):02x}" for each in channels)


def overlays(machines: Sequence[Summary]) -> list[Chart]:
    with own_style():
        drawn = [
            _latency(machines),
            _rooflines("Roofline of one core", [each.one_core for each in machines]),
            _rooflines("Roofline of the whole machine, or one card", [each.whole for each in machines]),
        ]
    return [chart for chart in drawn if chart]


def _latency(machines: Sequence[Summary]) -> Chart | None:
    title, count = "Latency against footprint", sum(bool(each.latency) for each in machines)
    if not count:
        return None
    axes = log_axes("footprint", "latency (cycles)")
    for number, machine in enumerate(machines):
        for sweep in machine.latency:
            _line(axes, number, sweep.points, sweep.status)
    size_ticks(axes)
    return Chart(title, f"{count} of {len(machines)} are drawn. {DASHED}", inline_svg(axes, title))


def _rooflines(title: str, roofs: Sequence[Roof]) -> Chart | None:
    whole = [(n, roof.peak, roof.bandwidth) for n, roof in enumerate(roofs) if roof.peak and roof.bandwidth]
    if not whole:
        return None
    ridges = [peak.value / slope.value for _, peak, slope in whole]
    left, right = min(ridges) / 16, max(ridges) * 8
    axes = log_axes("arithmetic intensity (FLOP/B)", "GFLOP/s")
    for (number, peak, slope), ridge in zip(whole, ridges, strict=True):
        _line(axes, number, [(left, left * slope.value), (ridge, peak.value)], slope.status)
        _line(axes, number, [(ridge, peak.value), (right, peak.value)], peak.status)
    axes.set_xlim(left, right)
    note = (
        f"Double precision and DRAM; {len(whole)} of {len(roofs)} have both. A dashed line was not measured."
    )
    return Chart(title, note, inline_svg(axes, title))


def _line(axes: Axes, number: int, points: Sequence[tuple[float, float]], status: Status) -> None:
    style = {**stroke("ink", status), "color": colour(number)}
    axes.plot(*zip(*points, strict=True), gid=f"machine-{number}-{len(axes.lines)}", **style)
