"""Draws an audit's charts."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter
from scipy.ndimage import gaussian_filter

from calib.audit.findings import Audit
from calib.audit.points import Floats
from calib.audit.space import Space
from calib.report.drawing import INKS, Chart, colour, drawn, linear_axes, own_style
from calib.report.wording import number

MOST_DOTS = 400
MOST_DENSITIES = 12
BINS = 40
ENCLOSED = (0.9, 0.5)
SIZE_TITLES = {"lines": "Lines", "nodes": "Syntax-tree nodes", "depth": "Syntax-tree depth"}


def charts_of(audit: Audit, space: Space) -> dict[str, list[Chart]]:
    """By the page's section."""
    loadings = np.array([list(each.loadings.values()) for each in audit.components[:2]], float)
    projected = [each.scaled @ loadings.reshape(-1, len(space.features)).T for each in space.everyone]
    with own_style():
        return {
            "coverage": [_distances(audit, space), *_maps(audit, projected, space)],
            "densities": list(_densities(space, projected)),
            "sources": list(_sizes(space)),
            "training": [] if audit.training.not_run else list(_curves(audit)),
        }


def _ink(at: int) -> str:
    """The reference is the first set."""
    return colour(at - 1) if at else INKS["ink"]


def _distances(audit: Audit, space: Space) -> Chart:
    axes = linear_axes("distance (standard deviations)", "reference points within it")
    for at, placed in enumerate(space.others, 1):
        ordered = np.sort(placed.reach[1])
        shown = np.unique(np.linspace(0, len(ordered) - 1, MOST_DOTS).round().astype(int))
        axes.step([0, *ordered[shown]], [0, *(shown + 1) / len(ordered)], where="post", color=_ink(at))
    axes.axvline(audit.settings.radius, color=INKS["soft"], linestyle=":")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return drawn(axes, "Distance to the nearest member", "Left of the dotted line, a point is covered.")


def _maps(audit: Audit, projected: Sequence[Floats], space: Space) -> Iterator[Chart]:
    if len(audit.components) < 2:
        return
    pooled, random = np.vstack(projected), np.random.default_rng(audit.settings.seed)
    margin = 0.08 * np.ptp(pooled, axis=0)
    limits = np.column_stack([pooled.min(axis=0) - margin, pooled.max(axis=0) + margin])
    titles = [f"component {at + 1} ({audit.components[at].share_of_variance:.0%})" for at in range(2)]
    shown = random.permutation(len(projected[0]))[:MOST_DOTS]
    for at, placed in enumerate(space.others, 1):
        axes, covered = linear_axes(*titles), placed.reach[1][shown] <= audit.settings.radius
        dots = random.permutation(projected[at])[:MOST_DOTS]
        few = len(shown) + len(dots) < 100
        axes.plot(*dots.T, "o", color=_ink(at), markersize=6 if few else 3, markeredgewidth=0, alpha=0.7)
        for rows, marker in ((shown[covered], "o"), (shown[~covered], "x")):
            size = 7 if few else 3
            axes.plot(*projected[0][rows].T, marker, color=_ink(0), fillstyle="none", ms=size, mew=size / 7)
        note = "Dots are members. Rings are reference points that they cover, and crosses the others."
        if len(projected[at]) > MOST_DOTS:
            _contours(axes, projected[at], limits, _ink(at))
            note += " The contours hold about 50% and 90% of the members."
        if max(len(projected[at]), len(projected[0])) > MOST_DOTS:
            note += f" At most {MOST_DOTS} of each set are drawn."
        axes.set(xlim=limits[0], ylim=limits[1])
        yield drawn(axes, f"{placed.name} over the reference", note)


def _contours(axes: Axes, points: Floats, limits: Floats, ink: str) -> None:
    counts, *edges = np.histogram2d(points[:, 0], points[:, 1], bins=2 * BINS, range=limits.tolist())
    density = gaussian_filter(counts, 1)
    ordered = np.sort(density, axis=None)[::-1]
    levels = np.unique(ordered[np.searchsorted(ordered.cumsum() / ordered.sum(), ENCLOSED)])
    across, up = ((each[1:] + each[:-1]) / 2 for each in edges)
    axes.contour(across, up, density.T, levels=levels, colors=ink, linewidths=1.4, zorder=3)


def _densities(space: Space, projected: Sequence[Floats]) -> Iterator[Chart]:
    for at in range(projected[0].shape[1]):
        columns = dict(enumerate(each[:, at] for each in projected))
        yield _density(f"Component {at + 1}", "standard deviations", columns)
    for at, name in enumerate(space.features[:MOST_DENSITIES]):
        columns = dict(enumerate(each.scaled[:, at] for each in space.everyone))
        yield _density(name, "standard deviations from the reference's mean", columns)


def _sizes(space: Space) -> Iterator[Chart]:
    for name, title in SIZE_TITLES.items():
        sizes = {at: each.points.sizes[name] for at, each in enumerate(space.everyone) if each.points.sizes}
        if sizes:
            yield _density(title, f"{name} in a file", sizes)


def _density(title: str, x_label: str, columns: Mapping[int, Floats]) -> Chart:
    axes, pooled = linear_axes(x_label, "share of the set"), np.concatenate(list(columns.values()))
    edges = np.histogram_bin_edges(pooled, min(BINS, 4 + int(len(pooled) ** 0.5)))
    for at, values in columns.items():
        axes.stairs(np.histogram(values, edges)[0] / len(values), edges, color=_ink(at), linewidth=1.6)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return drawn(axes, title)


def _curves(audit: Audit) -> Iterator[Chart]:
    for measure, title, baseline, note in (
        ("accuracy", "Accuracy", "commonest_label", "The dotted line always picks the commonest label."),
        ("speedup", "Speed-up", "oracle", "The dotted line always picks the fastest."),
    ):
        axes = linear_axes("rows trained on", title.lower())
        for at, use in enumerate(audit.training.sets.values()):
            scores = [(step.rows, getattr(step.score, measure)) for step in use.curve]
            if steps := [(rows, each.mean, each.low, each.high) for rows, each in scores if each]:
                rows, mean, low, high = np.array(steps).T
                axes.plot(rows, mean, "o-", color=_ink(at), markersize=4)
                axes.fill_between(rows, low, high, color=_ink(at), alpha=0.13, linewidth=0)
        if not axes.lines:
            continue
        if level := getattr(audit.training.baselines[baseline], measure):
            axes.axhline(level.mean, color=INKS["soft"], linestyle=":")
        axes.set_xscale("log", base=4)
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(float(value))))
        if measure == "accuracy":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        yield drawn(axes, f"{title} against set size", f"Bands are 95% intervals. {note}")
