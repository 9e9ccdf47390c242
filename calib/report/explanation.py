"""One parameter's evidence, for a terminal or a program."""

from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any

from calib.core.calibration import Attempt, Curve
from calib.core.records import to_json
from calib.core.verdict import Verdict
from calib.report.locate import Located
from calib.report.terminal import Pen, visible, wrapped
from calib.report.wording import (
    MEANINGS,
    amount,
    counted,
    fill_facts,
    number,
    sample_counts,
    status_name,
    target_text,
    with_interval,
)

TERM_WIDTH = 13
BAR_WIDTH = 40
MOST_LISTED = 80  # lines of a listing, past which only its first kernel is shown


def explanation_json(located: Located) -> dict[str, Any]:
    """The parameter as calibration.json has it. `files` says where each of its paths is, or null if gone."""
    calibration, parameter = located.calibration, located.parameter
    paths = [path for each in parameter.attempts for path in (each.source, each.listing, each.raw) if path]
    return {
        "name": located.name,
        **to_json(parameter),
        "target": to_json(calibration.target),
        "provenance": calibration.provenance,
        "files": {path: str(found) if (found := located.evidence(path)) else None for path in paths},
    }


def explanation(located: Located, colour: bool) -> str:
    pen, parameter = Pen(colour), located.parameter
    sections = [list(_summary(located, pen)), list(_verdicts(parameter.stages, pen))]
    for at, attempt in enumerate(parameter.attempts, 1):
        decided = at == len(parameter.attempts)
        title = f"try {at} of {len(parameter.attempts)}" + (", which decided" if decided and at > 1 else "")
        lines = [pen.heading(title), *_attempt(attempt, located)]
        if decided:
            sections += [
                lines,
                list(_samples(attempt, parameter.unit, pen)),
                list(_listing(attempt, located, pen)),
            ]
        else:
            failures = {stage: verdict for stage, verdict in attempt.stages.items() if verdict.failed}
            sections.append([*lines, *_verdicts(failures, pen)])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _fact(term: str, text: str) -> list[str]:
    return wrapped(text, f"  {term:{TERM_WIDTH}}", " " * (2 + TERM_WIDTH))


def _summary(located: Located, pen: Pen) -> Iterator[str]:
    parameter, status = located.parameter, status_name(located.parameter.status)
    value = "has no value"
    if parameter.value is not None:
        value = f"= {with_interval(parameter.value, parameter.interval, parameter.unit)}"
    yield f"{pen.heading(f'{located.name} {value}')}  {pen.paint(status, status)}"
    yield from _fact("status", MEANINGS[parameter.status])
    yield from _fact("target", f"{located.calibration.target.name}: {target_text(located.calibration)}")
    yield from _fact("origin", parameter.origin)
    yield from _fact("reason", parameter.reason)
    yield from _fact("remedy", parameter.remedy)
    if parameter.value is None and parameter.observed is not None:
        yield from _fact("saw", f"{amount(parameter.observed, parameter.unit)}, which is not a result")
    if parameter.optional:
        yield from _fact("optional", "a rejection warns, and does not fail the build")
    for term, text in fill_facts(parameter.fill):
        yield from _fact(term, text)
    for amendment in parameter.amendments:
        yield from _fact("amended", amendment)


def _verdicts(stages: Mapping[str, Verdict], pen: Pen) -> Iterator[str]:
    for stage, verdict in stages.items():
        lead = f"  {visible(stage):{TERM_WIDTH}}{verdict.verdict:9}"
        indent = " " * len(lead)
        first, *rest = wrapped(verdict.reason, indent, indent) or [""]
        painted = pen.paint(verdict.verdict, verdict.verdict)
        yield painted.join(lead.rsplit(verdict.verdict, 1)) + first.lstrip()
        yield from rest
        yield from wrapped(verdict.remedy, indent + "remedy: ", indent)


def _attempt(attempt: Attempt, located: Located) -> Iterator[str]:
    yield from _fact("variant", attempt.variant)
    yield from _fact("claim", attempt.claim)
    if attempt.observed is not None:
        yield from _fact("saw", with_interval(attempt.observed, attempt.interval, located.parameter.unit))
    if attempt.samples_taken:
        yield from _fact("samples", sample_counts(attempt))
    for note in attempt.notes:
        yield from _fact("note", note)
    for term, path in (("source", attempt.source), ("listing", attempt.listing), ("raw", attempt.raw)):
        if path:
            yield f"  {term:{TERM_WIDTH}}" + visible(
                str(located.evidence(path) or f"{path} (the file is gone)")
            )


def _samples(attempt: Attempt, unit: str, pen: Pen) -> Iterator[str]:
    if attempt.curve and attempt.curve.points:
        yield from _curve(attempt.curve, pen)
    if values := attempt.samples:
        least, middle, most = (amount(pick, unit) for pick in (min(values), median(values), max(values)))
        yield pen.heading(
            f"{counted(len(values), 'sample')} shown: least {least}, median {middle}, most {most}"
        )
        yield from wrapped(" ".join(map(number, values)), rest="  ")


def _curve(curve: Curve, pen: Pen) -> Iterator[str]:
    yield pen.heading(f"{curve.y_label} against {curve.x_label}")
    highest = max(abs(y) for _, y in curve.points) or 1
    rows = [
        (amount(x, curve.x_unit), amount(y, curve.y_unit), "#" * round(BAR_WIDTH * (y / highest)))
        for x, y in curve.points
    ]
    yield from pen.columns(rows, right=[0, 1])


def _listing(attempt: Attempt, located: Located, pen: Pen) -> Iterator[str]:
    file = located.evidence(attempt.listing)
    if file is None:
        return
    code = attempt.stages.get("code")
    yield pen.heading("proved listing" if code and code.verdict == "pass" else "listing, not proved")
    text = file.read_text(encoding="utf-8", errors="replace").rstrip()
    kernels = text.split("\n\n")
    shortened = len(kernels) > 1 and text.count("\n") > MOST_LISTED
    for line in (kernels[0] if shortened else text).split("\n"):
        yield f"  {visible(line.expandtabs())}".rstrip()
    if shortened:
        yield f"  ... and {counted(len(kernels) - 1, 'more kernel')} in {visible(str(file))}"
