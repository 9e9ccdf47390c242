"""How numbers, statuses and provenance read, the same on a terminal and on a page."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Any, get_args

from calib.core.calibration import Attempt, Calibration, Parameter, Status
from calib.core.fill import Spent

DIGITS = 4
SIZE_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")
OPERANDS = ("bank", "type", "start", "k", "before", "bits", "paired", "memory")
MEANINGS: dict[Status, str] = {
    "measured": "timed on the target, and no stage failed",
    "simulated": "timed in a simulator, not on hardware",
    "reported": "stated by the operating system or driver, not measured",
    "derived": "computed from other values, not measured",
    "assumed": "stated in the spec, not measured",
    "rejected": "it failed validation, so it has no value",
    "unsupported": "this target cannot give it",
    "not_run": "this build did not work it out",
}


def number(value: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """Four digits, but no digit before the point is lost."""
    exact = Decimal(str(value))
    ordinary = -6 <= exact.adjusted() < 16
    digits = max(DIGITS, exact.adjusted() + 1) if ordinary else DIGITS
    return format(Context(digits, rounding).normalize(exact), ",f" if ordinary else "e")


def scaled(value: float, unit: str, rounding: str = ROUND_HALF_EVEN) -> tuple[str, str]:
    """The number and the unit to show it in: 32768 B is 32 KiB."""
    if unit != "B":
        return number(value, rounding), unit
    power = max(power for power in range(len(SIZE_UNITS)) if not power or abs(value) >= 1024**power)
    return number(value / 1024**power, rounding), SIZE_UNITS[power]


def amount(value: float, unit: str) -> str:
    return " ".join(scaled(value, unit)).strip()


def interval_text(interval: tuple[float, float] | None, unit: str) -> str:
    """Rounded outwards, so that it never reads narrower than it is. Only sizes name their unit."""
    if interval is None:
        return ""
    low, low_unit = scaled(interval[0], unit, ROUND_FLOOR)
    high, high_unit = scaled(interval[1], unit, ROUND_CEILING)
    if unit != "B":
        return f"{low} .. {high}"
    return f"{low}{'' if low_unit == high_unit else ' ' + low_unit} .. {high} {high_unit}"


def with_interval(value: float, interval: tuple[float, float] | None, unit: str) -> str:
    return amount(value, unit) + (f" [{interval_text(interval, unit)}]" if interval else "")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def status_name(status: str) -> str:
    return status.replace("_", " ")


def status_counts(parameters: Iterable[Parameter]) -> dict[Status, int]:
    counts = Counter(parameter.status for parameter in parameters)
    return {status: counts[status] for status in get_args(Status) if counts[status]}


def target_text(calibration: Calibration) -> str:
    target, device = calibration.target, calibration.provenance.get("device")
    return ", ".join(str(part) for part in (device, target.kind, target.arch) if part)


def provenance_text(key: str, value: Any) -> str:
    if value is None:
        return "none"
    if type(value) in (int, float) and abs(value) < 2**53:
        if key == "confidence_level":
            return f"{number(100 * value)}%"
        return amount(value, "B" if key == "page_size" else "")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def spent_text(spent: Spent) -> str:
    tries = counted(spent.tries, "try", "tries")
    judging = f", and judging {spent.judging_seconds:.1f} s"
    return f"{tries}, {spent.tokens:,} tokens and {spent.seconds:.1f} s{judging}"


def parameter_facts(parameter: Parameter) -> Iterator[tuple[str, str]]:
    """Terms and their texts, of which some are empty."""
    yield from (("origin", parameter.origin), ("reason", parameter.reason), ("remedy", parameter.remedy))
    if parameter.value is None and parameter.observed is not None:
        yield "saw", f"{amount(parameter.observed, parameter.unit)}, which is not a result"
    if parameter.optional:
        yield "optional", "a rejection warns, and does not fail the build"
    if fill := parameter.fill:
        operands = (f"{name} = {held}" for name, held in fill.holes.items() if held and name in OPERANDS)
        yield "fill", fill.file
        yield "operands", ", ".join(operands)
        yield "briefed with", "; ".join(f"{each.source}: {each.title}" for each in fill.passages)
        yield "model took", spent_text(fill.spent) if fill.spent else ""
    yield from (("amended", amendment) for amendment in parameter.amendments)


def attempt_facts(attempt: Attempt, unit: str) -> Iterator[tuple[str, str]]:
    yield from (("variant", attempt.variant), ("claim", attempt.claim))
    if attempt.observed is not None:
        yield "saw", with_interval(attempt.observed, attempt.interval, unit)
    if attempt.samples_taken:
        disturbed, outliers = f"{attempt.samples_disturbed:,}", counted(attempt.outliers, "outlier")
        aside = f"{disturbed} disturbed by a neighbour and {outliers}"
        yield "samples", f"{attempt.samples_taken:,} taken; {aside} set aside"
    yield from (("note", note) for note in attempt.notes)
