"""An audit's tables as text, for the terminal and the page alike."""

from collections.abc import Callable

from calib.audit.findings import Audit
from calib.audit.training import Estimate, Score
from calib.report.terminal import columns, visible
from calib.report.wording import counted, number

Rows = list[list[str]]
BASELINES = {
    "commonest_label": "always the commonest label",
    "fixed_choice": "always {choice}",
    "oracle": "always the fastest",
}


def as_text(audit: Audit) -> str:
    training = audit.training
    lines = [visible(headline(audit)), "", *columns(coverage_rows(audit)), "", gaps(audit)]
    for rows in (size_rows(audit), conflict_rows(audit)):
        lines += ["", *columns(rows)] if rows[1:] else []
    if training.not_run:
        return "\n".join([*lines, "", f"Use as training input was not scored: {training.not_run}"])
    lines += ["", visible(training_terms(audit)), *columns(training_rows(audit))]
    lines += ["", *columns(change_rows(audit))] if change_rows(audit)[1:] else []
    return "\n".join([*lines, *map(visible, unscored(audit))])


def headline(audit: Audit) -> str:
    points = counted(audit.sets[audit.reference].members, "point")
    return f"{audit.reference} is the reference, with {points} in {counted(len(audit.features), 'feature')}."


def gaps(audit: Audit) -> str:
    count, radius = counted(audit.uncovered.count, "reference point"), number(audit.settings.radius)
    return f"Not covered by any set: {count}, with no member within {radius} standard deviations."


def coverage_rows(audit: Audit) -> Rows:
    rows = [["set", "members", "duplicates", "copies", "covers", "median distance", "greatest"]]
    for name, each in audit.sets.items():
        rows.append([name, f"{each.members:,}", f"{each.duplicates:,}", *["-"] * 4])
        if found := each.coverage:
            distances = (f"{value:,.3f}" for value in (found.distance.median, found.distance.most))
            covers = f"{found.covered:,} ({share(found.share_covered)})"
            rows[-1][3:] = [f"{found.copies_of_reference:,}", covers, *distances]
    return rows


def size_rows(audit: Audit) -> Rows:
    sized = {name: each.sizes for name, each in audit.sets.items() if each.sizes}
    rows = [["median (range)", *next(iter(sized.values()), ())]]
    for name, sizes in sized.items():
        ranges = (f"{number(each.median)} ({each.least:,.0f} to {each.most:,.0f})" for each in sizes.values())
        rows.append([name, *ranges])
    return rows


def conflict_rows(audit: Audit) -> Rows:
    found = [(name, each.conflicts) for name, each in audit.sets.items()]
    found.append(("all together", audit.conflicts))
    return [["equal features, different labels", "places", "points", "best possible accuracy"]] + [
        [name, f"{each.places:,}", f"{each.points:,} of {each.labelled:,}", share(each.best_accuracy)]
        for name, each in found
        if each
    ]


def training_terms(audit: Audit) -> str:
    training = audit.training
    over = f" Speed-up is over always choosing {training.fixed_choice}." if training.fixed_choice else ""
    return (
        f"Each of {audit.settings.repeats} repeats holds out {training.held_out_groups:,} of the reference's "
        f"{training.groups:,} groups. Intervals are at 95%.{over}"
    )


def training_rows(audit: Audit) -> Rows:
    training = audit.training
    rows = [["trained on", "rows", "withheld", "accuracy", "speed-up"]]
    for name, use in training.sets.items():
        if use.curve and use.withheld is not None:
            title, last = f"the rest of {name}" if name == audit.reference else name, use.curve[-1]
            rows.append([title, f"{last.rows:,.0f}", f"{use.withheld:,.0f}", *_scores(last.score)])
    for key, score in training.baselines.items():
        rows.append([BASELINES[key].format(choice=training.fixed_choice), "-", "-", *_scores(score)])
    return rows


def change_rows(audit: Audit) -> Rows:
    rows = [["added to the rest", "accuracy, in points", "speed-up, as a factor", "verdict"]]
    for name, use in audit.training.sets.items():
        if change := use.change:
            judged, even = (change.speedup, 1) if change.speedup else (change.accuracy, 0)
            verdict = "helps" if judged.low > even else "harms" if judged.high < even else "no clear effect"
            points = _interval(change.accuracy, lambda value: _apart_from(0, 100 * value, "+", 1))
            rows.append([name, points, _interval(change.speedup, _factor), verdict])
    return rows


def unscored(audit: Audit) -> list[str]:
    return [
        f"{name} was not scored: {use.not_run}" for name, use in audit.training.sets.items() if use.not_run
    ]


def share(value: float) -> str:
    """Nearly all must not read as all, nor a few as none."""
    return f"{min(max(value, 0.001), 0.999) if 0 < value < 1 else value:.1%}"


def _scores(score: Score) -> list[str]:
    return [_interval(score.accuracy, share), _interval(score.speedup, _factor)]


def _factor(value: float) -> str:
    return _apart_from(1, value, "", 2)


def _apart_from(even: float, value: float, sign: str, digits: int) -> str:
    """A verdict hangs on which side of `even` a bound lies, so rounding must not hide that."""
    enough = (more for more in range(digits, digits + 4) if round(value, more) != even)
    return f"{value:{sign}.{next(enough, digits)}f}"


def _interval(estimate: Estimate | None, shown: Callable[[float], str]) -> str:
    if estimate is None:
        return "-"
    return f"{shown(estimate.mean)} ({shown(estimate.low)} to {shown(estimate.high)})"
