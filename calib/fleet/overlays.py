"""Every machine's latency curve and roofline, drawn over one another."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from calib.core.calibration import Status
from calib.fleet.summary import Roof, Summary
from calib.report.drawing import Chart, colour, drawn, log_axes, own_style, roofline_axes, size_ticks, stroke

DASHED = "Dashed steps join the levels' values. A dashed curve is a sweep whose own value was rejected."


def overlays(machines: Sequence[Summary]) -> list[Chart]:
    with own_style():
        charts = [
            _latency(machines),
            _rooflines("Roofline of one core", [each.one_core for each in machines]),
            _rooflines("Roofline of the whole machine, or one card", [each.whole for each in machines]),
        ]
    return [chart for chart in charts if chart]


def _latency(machines: Sequence[Summary]) -> Chart | None:
    title, count = "Latency against footprint", sum(bool(each.latency) for each in machines)
    if not count:
        return None
    axes = log_axes("footprint", "latency (cycles)")
    for number, machine in enumerate(machines):
        for sweep in machine.latency:
            _line(axes, number, sweep.points, sweep.status)
    size_ticks(axes)
    return drawn(axes, title, f"{count} of {len(machines)} are drawn. {DASHED}")


def _rooflines(title: str, roofs: Sequence[Roof]) -> Chart | None:
    whole = [(n, roof.peak, roof.bandwidth) for n, roof in enumerate(roofs) if roof.peak and roof.bandwidth]
    if not whole:
        return None
    ridges = [peak.value / slope.value for _, peak, slope in whole]
    axes = roofline_axes(ridges)
    left, right = axes.get_xlim()
    for (number, peak, slope), ridge in zip(whole, ridges, strict=True):
        _line(axes, number, [(left, left * slope.value), (ridge, peak.value)], slope.status)
        _line(axes, number, [(ridge, peak.value), (right, peak.value)], peak.status)
    note = f"Double precision and DRAM; {len(whole)} of {len(roofs)} have both."
    return drawn(axes, title, f"{note} A dashed line was not measured.")


def _line(axes: Axes, number: int, points: Sequence[tuple[float, float]], status: Status) -> None:
    style = {**stroke("ink", status), "color": colour(number)}
    axes.plot(*zip(*points, strict=True), gid=f"machine-{number}-{len(axes.lines)}", **style)
