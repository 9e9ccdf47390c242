"""The table of results that a build prints."""

from collections.abc import Iterator

from calib.core.calibration import Calibration, Parameter
from calib.report.terminal import columns, heading, paint, paragraphs, wrapped
from calib.report.wording import (
    amount,
    counted,
    interval_text,
    scaled,
    status_counts,
    status_name,
    target_text,
)

HEADER = ("parameter", "value", "unit", "interval", "status")
FOLDED = ("unsupported", "not_run")


def results_table(calibration: Calibration) -> str:
    parameters = calibration.parameters
    rows = [_row(name, held) for name, held in parameters.items() if held.status not in FOLDED]
    return paragraphs(
        [heading(f"{calibration.target.name}: {target_text(calibration)}")],
        columns([HEADER, *rows], right=[1], statuses=[4]) if rows else [],
        _folded(calibration),
        _rejections(calibration),
        [heading(_count(calibration))],
    )


def _row(name: str, parameter: Parameter) -> tuple[str, ...]:
    if parameter.value is None:
        return name, "-", "", "", status_name(parameter.status)
    interval = interval_text(parameter.interval, parameter.unit)
    return name, *scaled(parameter.value, parameter.unit), interval, status_name(parameter.status)


def _folded(calibration: Calibration) -> Iterator[str]:
    for status in FOLDED:
        groups: dict[str, dict[str, str]] = {}
        for name, parameter in calibration.parameters.items():
            if parameter.status == status:
                why = parameter.reason + (f"; {parameter.remedy}" if parameter.remedy else "")
                groups.setdefault(_for_any_op(name, why), {})[name] = why
        for general, reasons in groups.items():
            why, *others = set(reasons.values())
            yield paint(f"{status_name(status)}: {general if others else why}", "not run")
            yield from wrapped(", ".join(reasons), rest="  ")


def _for_any_op(name: str, reason: str) -> str:
    """Reasons that differ only in naming their own instruction are one reason."""
    op, _, kind = name.rpartition("_")
    if kind not in ("latency", "throughput"):
        return reason
    return " ".join("<op>" if word == op else word for word in reason.split(" "))


def _rejections(calibration: Calibration) -> Iterator[str]:
    for name, parameter in calibration.parameters.items():
        if parameter.status != "rejected":
            continue
        details = [f"{stage} failed" for stage, verdict in parameter.stages.items() if verdict.failed]
        details += [] if parameter.observed is None else [f"saw {amount(parameter.observed, parameter.unit)}"]
        details += ["optional"] if parameter.optional else []
        yield paint(f"rejected: {name}" + (f" ({', '.join(details)})" if details else ""), "rejected")
        yield from wrapped(parameter.reason)
        yield from wrapped(parameter.remedy, first="  remedy: ")


def _count(calibration: Calibration) -> str:
    counts = status_counts(calibration.parameters.values())
    parts = ", ".join(f"{count} {status_name(status)}" for status, count in counts.items())
    total = counted(len(calibration.parameters), "parameter")
    failed = sum(check.outcome.failed for check in calibration.checks)
    checks = f"; {counted(failed, 'check')} failed" if failed else ""
    return (f"{total}: {parts}" if parts else total) + checks
