"""Draws a clone's responses beside its original's."""

import math

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from calib.clone.questions import Response
from calib.report.drawing import MOST_TICKS, inline_svg, linear_axes, own_style, stroke
from calib.report.wording import amount, number

SIDES = (("original", "line0"), ("clone", "line1"))


def chart(response: Response) -> str:
    """As inline SVG."""
    with own_style():
        axes = linear_axes(response.axis, response.unit)
        _curves(axes, response)
        return inline_svg(axes, response.title)


def _curves(axes: Axes, response: Response) -> None:
    points = response.points
    places = [math.log2(max(1, each.at)) for each in points]
    values = []
    for side, ink in SIDES:
        curve = [math.nan if getattr(each, side) is None else getattr(each, side) for each in points]
        values += [each for each in curve if not math.isnan(each)]
        # The clone's marks are smaller, so that both show where they agree.
        axes.plot(places, curve, "o", ms=6 if side == "original" else 3, **stroke(ink, "measured"))
    ticked = [(place, each.at) for place, each in zip(places, points, strict=True) if place.is_integer()]
    ticked = (
        ticked[:: math.ceil(len(ticked) / (MOST_TICKS if "size" in response.axis else 8))] if ticked else []
    )
    unit = "B" if "size" in response.axis else ""
    axes.set_xticks([place for place, _ in ticked], [amount(at, unit) for _, at in ticked])
    axes.set_ylim(0, 1.08 * max(*values, points[0].limits.slack))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(round(float(value), 9))))
