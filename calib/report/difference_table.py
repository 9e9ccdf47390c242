"""Prints a comparison of two calibrations."""

from calib.report.difference import Comparison, Difference, Outcome, Side
from calib.report.terminal import Pen, visible, wrapped
from calib.report.wording import counted, provenance_text, status_name, with_interval

TITLES: dict[Outcome, str] = {
    "differs": "beyond their intervals",
    "unit_clash": "in units that do not convert",
    "status_changed": "changed status",
    "only_a": "only in A",
    "only_b": "only in B",
    "agrees": "in agreement",
    "no_value": "without a value in either",
}
NAMED_ONLY = ("agrees", "no_value")


def difference_table(difference: Difference, a_name: str, b_name: str, colour: bool) -> str:
    pen, counts = Pen(colour), []
    sections = [[visible(f"A: {a_name}"), visible(f"B: {b_name}")]]
    if difference.provenance:
        rows = [
            (key if side == "a" else "", f"{side.upper()}: {provenance_text(key, value)}")
            for key, sides in difference.provenance.items()
            for side, value in sides.items()
        ]
        sections.append([pen.heading("provenance that differs"), *pen.columns(rows)])
    for outcome, title in TITLES.items():
        chosen = {name: each for name, each in difference.parameters.items() if each.outcome == outcome}
        if chosen:
            counts.append(f"{len(chosen)} {title}")
            lines = wrapped(", ".join(chosen), rest="  ") if outcome in NAMED_ONLY else _table(chosen, pen)
            sections.append([pen.heading(counts[-1]), *lines])
    total = counted(len(difference.parameters), "parameter")
    sections.append([pen.heading(f"{total}: {', '.join(counts)}" if counts else total)])
    return "\n\n".join("\n".join(lines) for lines in sections)


def _table(comparisons: dict[str, Comparison], pen: Pen) -> list[str]:
    rows = [
        (name, *_cells(each.a), *_cells(each.b), "" if each.change is None else f"{each.change:+.1%}")
        for name, each in comparisons.items()
    ]
    titles = ("", "A", "", "B", "", "change")
    header = [
        title if any(column) else "" for title, column in zip(titles, zip(*rows, strict=True), strict=True)
    ]
    return list(pen.columns([header, *rows], right=[5], statuses=[2, 4]))


def _cells(side: Side | None) -> tuple[str, str]:
    if side is None:
        return "", ""
    value = "-" if side.value is None else with_interval(side.value, side.interval, side.unit)
    return value, status_name(side.status)
