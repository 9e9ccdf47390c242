"""What every chart shares: its style, its axes, and the way from matplotlib to inline SVG.

Names come from users, so they go in a page's legend and never reach matplotlib.
"""

import colorsys
import io
import math
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from calib.core.calibration import Status
from calib.report.wording import amount, number

# Stand-ins that become the style sheet's variables, so that one drawing serves light and dark.
INKS = {
    name: f"#0000{at:02x}"
    for at, name in enumerate(("ink", "soft", "rule", "line0", "line1", "line2", "line3", "line4"), 1)
}
LINES = 5
GOLDEN = 0.381966  # successive hues stay as far apart as they can
MOST_TICKS = 6
LABEL_WIDTH, DIGIT_WIDTH = 0.065, 0.0165  # of a figure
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


def own_style() -> AbstractContextManager[None]:
    """The user's matplotlibrc must not change the page."""
    return matplotlib.rc_context(_style())


@cache
def _style() -> Any:
    return {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"} | SETTINGS


def size_ticks(axes: Axes) -> None:
    low, high = (math.log2(end) for end in axes.get_xlim())
    powers = range(math.ceil(low), math.floor(high) + 1)
    step = max(1, math.ceil(len(powers) / MOST_TICKS))
    axes.xaxis.set_major_locator(FixedLocator([2.0**power for power in powers if power % step == 0]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: amount(float(size), "B")))


def stroke(ink: str, status: Status) -> dict[str, Any]:
    return {"color": INKS[ink], "linewidth": 1.6, "linestyle": "-" if status == "measured" else (0, (3, 2))}


def colour(at: int) -> str:
    """One of any number of colours. They are of middle lightness, to show on light and on dark."""
    return to_hex(colorsys.hls_to_rgb((0.58 + at * GOLDEN) % 1, 0.45, 0.7))


def linear_axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(4.6, 3.4)).add_axes((0.135, 0.14, 0.82, 0.8), xlabel=x_label, ylabel=y_label)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    return axes


def log_axes(x_label: str, y_label: str) -> Axes:
    axes = linear_axes(x_label, y_label)
    axes.set(xscale="log", yscale="log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(float(value))))
    return axes


def roofline_axes(ridges: Sequence[float]) -> Axes:
    """`ridges` are the intensities at which a bandwidth meets a peak."""
    axes = log_axes("arithmetic intensity (FLOP/B)", "GFLOP/s")
    axes.set_xlim(min(ridges) / 16, max(ridges) * 8)
    return axes


def drawn(axes: Axes, title: str, note: str = "", keys: Sequence[Key] = ()) -> Chart:
    return Chart(title, note, inline_svg(axes, title), tuple(keys))


def inline_svg(axes: Axes, title: str) -> str:
    drawing, figure = io.StringIO(), cast(Figure, axes.figure)
    _make_room_for_ticks(axes)
    # A salt of its own makes a chart's ids repeatable, and unlike those of the other charts.
    with matplotlib.rc_context({"svg.hashsalt": title.encode(errors="replace").decode()}):
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(drawing, format="svg", transparent=True, metadata=unsigned)
    svg = re.sub(r'<g id="machine-(\d+)-\d+"', r'<g data-machine="\1"', drawing.getvalue())
    svg = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"| xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :])
    svg = re.sub(r"'DejaVu Sans'[^;\"]*", "system-ui, sans-serif", svg)
    for name, stand_in in INKS.items():
        svg = svg.replace(stand_in, f"var(--{name})")
    return re.sub(r"\s*\n\s*", " ", svg)


def _make_room_for_ticks(axes: Axes) -> None:
    """Long numbers would push the axis's label off the page. A layout engine would be slower."""
    low, high = sorted(axes.get_ylim())
    ticks = [tick for tick in axes.yaxis.get_majorticklocs() if low <= tick <= high]
    longest = max(map(len, axes.yaxis.get_major_formatter().format_ticks(ticks)), default=0)
    box = axes.get_position()
    left = max(box.x0, LABEL_WIDTH + DIGIT_WIDTH * longest)
    axes.set_position((left, box.y0, box.x1 - left, box.height))
