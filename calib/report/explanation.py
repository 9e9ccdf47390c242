"""Finds the parameter that `calib explain` is asked about, and shows its evidence."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from calib.core.calibration import Attempt, Calibration, Curve, Parameter
from calib.core.calibration_file import read_calibration
from calib.core.errors import BadInput
from calib.core.names import did_you_mean
from calib.core.records import to_json
from calib.core.verdict import Verdict
from calib.report import wording
from calib.report.locate import calibration_file
from calib.report.terminal import columns, heading, paint, paragraphs, visible, wrapped
from calib.report.wording import amount, counted

DEFAULT_OUT = Path("outputs")
MOST_SUGGESTED = 8
TERM_WIDTH = 13
BAR_WIDTH = 40
MOST_LISTED = 80  # lines of a listing, past which only its first kernel is shown


@dataclass(frozen=True)
class Located:
    """A parameter, and the calibration.json that holds it."""

    name: str
    calibration: Calibration
    file: Path

    @property
    def parameter(self) -> Parameter:
        return self.calibration.parameters[self.name]

    def evidence(self, path: str) -> Path | None:
        """None when it is gone. A stored file may name any path, so only those in its own folder count."""
        found = self.file.parent / path
        with suppress(OSError, ValueError, RuntimeError):
            if found.resolve().is_relative_to(self.file.parent.resolve()) and found.is_file():
                return found
        return None


def locate(first: str, second: str | None, out: Path | None, target: str | None) -> Located:
    """The arguments are a parameter's name and a place, in either order."""
    name, place = (second, first) if second and _likeness(first) > _likeness(second) else (first, second)
    if place is None and ("/" in name or name.endswith(".json")):
        raise BadInput(f"{name} is a path, and no parameter is named", f"try `calib explain NAME {name}`")
    if place is not None and out is not None:
        raise BadInput(f"both {place} and --out say where to look", "give one of them")
    owner, _, name = name.rpartition(".")
    if owner and target and owner != target:
        raise BadInput(f"'{owner}.{name}' is not in the target '{target}' that --target names")
    target = owner or target
    file = calibration_file(Path(place) if place is not None else out or DEFAULT_OUT, target)
    calibration = read_calibration(file)
    if target and target not in (calibration.target.name, file.parent.name):
        raise BadInput(f"{file} is for the target '{visible(calibration.target.name)}', not '{target}'")
    if name not in calibration.parameters:
        raise BadInput(f"{file} has no parameter '{name}'", visible(_suggestion(name, calibration)))
    return Located(name, calibration, file)


def _likeness(argument: str) -> tuple[bool, bool]:
    """How much like a place an argument is: by its spelling, and then by being there."""
    return "/" in argument or argument.endswith((".json", ".cal")), Path(argument).exists()


def _suggestion(name: str, calibration: Calibration) -> str:
    holding = [other for other in calibration.parameters if name.lower() in other.lower()]
    if len(holding) > 1:
        more = ", ..." if len(holding) > MOST_SUGGESTED else ""
        return f"names that contain it: {', '.join(holding[:MOST_SUGGESTED])}{more}"
    return did_you_mean(holding[0] if holding else name.lower(), calibration.parameters)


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


def explanation(located: Located) -> str:
    parameter = located.parameter
    sections: list[Iterable[str]] = [_summary(located), _verdicts(parameter.stages)]
    for at, attempt in enumerate(parameter.attempts, 1):
        decided = at == len(parameter.attempts)
        title = f"try {at} of {len(parameter.attempts)}" + (", which decided" if decided and at > 1 else "")
        lines = [heading(title), *_attempt(attempt, located)]
        if decided:
            sections += [lines, _samples(attempt, parameter.unit), _listing(attempt, located)]
        else:
            failures = {stage: verdict for stage, verdict in attempt.stages.items() if verdict.failed}
            sections.append([*lines, *_verdicts(failures)])
    return paragraphs(*sections)


def _facts(*facts: tuple[str, str]) -> Iterator[str]:
    for term, text in facts:
        yield from wrapped(text, f"  {term:{TERM_WIDTH}}", " " * (2 + TERM_WIDTH))


def _summary(located: Located) -> Iterator[str]:
    parameter, status = located.parameter, wording.status_name(located.parameter.status)
    value = "has no value"
    if parameter.value is not None:
        value = f"= {wording.with_interval(parameter.value, parameter.interval, parameter.unit)}"
    yield f"{heading(f'{located.name} {value}')}  {paint(status, status)}"
    target = f"{located.calibration.target.name}: {wording.target_text(located.calibration)}"
    yield from _facts(("status", wording.MEANINGS[parameter.status]), ("target", target))
    yield from _facts(*wording.parameter_facts(parameter))


def _verdicts(stages: Mapping[str, Verdict]) -> Iterator[str]:
    for stage, verdict in stages.items():
        term, word = f"  {visible(stage):{TERM_WIDTH}}", f"{verdict.verdict:9}"
        indent = " " * len(term + word)
        first, *rest = wrapped(verdict.reason, indent, indent) or [""]
        yield term + paint(word, verdict.verdict) + first.lstrip()
        yield from rest
        yield from wrapped(verdict.remedy, indent + "remedy: ", indent)


def _attempt(attempt: Attempt, located: Located) -> Iterator[str]:
    yield from _facts(*wording.attempt_facts(attempt, located.parameter.unit))
    for term, path in (("source", attempt.source), ("listing", attempt.listing), ("raw", attempt.raw)):
        if path:
            yield visible(f"  {term:{TERM_WIDTH}}{located.evidence(path) or f'{path} (the file is gone)'}")


def _samples(attempt: Attempt, unit: str) -> Iterator[str]:
    if attempt.curve and attempt.curve.points:
        yield from _curve(attempt.curve)
    if values := attempt.samples:
        least, middle, most = (amount(pick, unit) for pick in (min(values), median(values), max(values)))
        yield heading(f"{counted(len(values), 'sample')} shown: least {least}, median {middle}, most {most}")
        yield from wrapped(" ".join(map(wording.number, values)), rest="  ")


def _curve(curve: Curve) -> Iterator[str]:
    yield heading(f"{curve.y_label} against {curve.x_label}")
    highest = max(abs(y) for _, y in curve.points) or 1
    rows = [
        (amount(x, curve.x_unit), amount(y, curve.y_unit), "#" * round(BAR_WIDTH * (y / highest)))
        for x, y in curve.points
    ]
    yield from columns(rows, right=[0, 1])


def _listing(attempt: Attempt, located: Located) -> Iterator[str]:
    file = located.evidence(attempt.listing)
    if file is None:
        return
    code = attempt.stages.get("code")
    yield heading("proved listing" if code and code.verdict == "pass" else "listing, not proved")
    text = file.read_text(encoding="utf-8", errors="replace").rstrip()
    kernels = text.split("\n\n")
    shortened = len(kernels) > 1 and text.count("\n") > MOST_LISTED
    for line in (kernels[0] if shortened else text).split("\n"):
        yield f"  {visible(line.expandtabs())}".rstrip()
    if shortened:
        yield f"  ... and {counted(len(kernels) - 1, 'more kernel')} in {visible(str(file))}"
