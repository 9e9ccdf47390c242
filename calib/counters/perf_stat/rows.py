"""Reads one line of `perf stat`, plain, CSV or JSON. Counts are whole, so no locale makes them ambiguous."""

import re
from dataclasses import dataclass
from functools import lru_cache

from calib.core.errors import BadInput
from calib.counters.number_styles import GROUPING_ONLY, REMEDY
from calib.counters.perf_stat.events import event_named

SUMMARY = "summary"
JSON_PLACES = ("cpu", "core", "cache", "cluster", "die", "socket", "node", "thread")
_TIME = rf"\d+\.\d{{9}}|{SUMMARY}"
_GROUP_OF_CPUS = r"[SN]\d+(?:-[A-Z]+\d+)*"
_CPU_OR_THREAD = r"CPU\d+|\S.{0,31}?-\d+"
_UNCOUNTED = "<not (?:counted|supported)>"
_EVENT = r"[\w.-]+/[^/ ]*/:?[A-Za-z]*|[A-Za-z][\w.-]*(?::[A-Za-z]\w*)*"
_DECIMAL = r"-?\d+(?:[.,]\d+)?"
_MARK = f"[.,{GROUPING_ONLY}]"
_WHOLE = re.compile(rf"\d+|\d{{1,4}}(?:{_MARK}\d{{2,4}})*{_MARK}\d{{3,4}}")
_SHARE_UNIT = r"(?:%|percent of)(?: slots)? +(?P<name>\w+)"
_SEPARATOR = re.compile(r"(\D{1,4}?)\d+\1\d{1,3}[.,]\d\d(?!\d)")
_SHORT_ROW = re.compile(
    rf"^(?: *(?:{_TIME})[,;\t|])?(?:CPU\d+[,;\t|])?(?:{_UNCOUNTED}|\d+(?:\.\d+)?)"
    rf"(?P<gap>[,;\t|])[A-Za-z]*(?P=gap)(?P<event>{_EVENT})[ \r]*(?=\n)",
    re.MULTILINE,
)
_JSON_FIELD = re.compile(rf'"([\w-]+)" ?: ?(?:"([^"]*)"|({_DECIMAL}))')


@dataclass(frozen=True)
class Row:
    """`time` is that of an interval, and `place` is a CPU or thread. Both may be empty.

    `event` is empty on a line that only adds a metric. `running` is the share of the time it was counted.
    """

    time: str
    place: str
    event: str
    count: int | None = None
    running: float = 1
    metric: str = ""
    percent: str = ""


def json_row(line: str) -> Row | None:
    """Not by a JSON parser: perf leaves out braces on some lines, and writes a locale's decimal commas."""
    if not re.search('"(?:counter-value|metric-value|metricgroup)"', line):
        return None
    fields = {key: text or number for key, text, number in _JSON_FIELD.findall(line)}
    event = fields.get("event", fields.get("metricgroup", ""))
    if "counter-value" in fields and not (event and "}" in line):
        raise BadInput("a line of perf's JSON is cut short", "run perf stat again, with -o FILE")
    unit = re.match(_SHARE_UNIT, fields.get("metric-unit", ""))
    percent = fields.get("metric-value", "")
    return Row(
        fields.get("interval", ""),
        next((fields[key] for key in JSON_PLACES if key in fields), ""),
        event,
        _count(event, re.sub(r"[.,](?:\d{6}|0)$", "", fields.get("counter-value", "<"))),
        _running(fields.get("pcnt-running")),
        unit["name"] if unit and re.fullmatch(_DECIMAL, percent) else "",
        percent,
    )


def separators_in(line: str) -> list[str]:
    """The possible separators of a CSV row, known by standing on both sides of its running time."""
    return [found[1] for found in _SEPARATOR.finditer(line)]


def with_running_times(text: str) -> str:
    """Completes an old perf's CSV rows, which end at the event. An unended line may be cut, so it stays."""
    types = {event.core_type for _, name in _SHORT_ROW.findall(text) if (event := event_named(name))}
    if not types or any(separators_in(line[:1000]) for line in text.split("\n")):
        return text
    if len(types) > 1:
        raise BadInput(
            "perf's rows lack their running times, which tell what type of core did the work",
            "keep every column that perf stat -x writes",
        )
    return _SHORT_ROW.sub(lambda row: row["gap"].join((row[0].rstrip(), "1", "100.00")), text)


def csv_row(line: str, separator: str) -> Row | None:
    counted, metric_only, share = _csv_patterns(separator)
    line = line.replace('"', "")
    if " " not in separator:
        line = separator.join(cell.strip(" ") for cell in line.split(separator))
    metric = share.search(line) if "%" in line or "percent" in line else None
    found = counted.match(line) or ((metric or "Topdown" in line) and metric_only.match(line))
    return _row(found, metric) if found else None


def plain_row(line: str) -> Row | None:
    counts, _, remarks = line.partition("#")
    running = re.search(r"[(\[] ?(\d+[.,]\d+)%[)\]]\s*$", line)
    metric = re.match(rf"\s*(?P<percent>{_DECIMAL}) {_SHARE_UNIT}", remarks)
    found = _PLAIN.match(counts) or (metric and _PLAIN_METRIC_ONLY.fullmatch(counts))
    return _row(found, metric, running[1] if running else None) if found else None


def split_start(line: str, separator: str) -> tuple[str, str, str]:
    """A line's time, its place, and the rest. No separator stands for spaces."""
    found = re.match(_start(re.escape(separator) or r"(?:\s+|$)"), line)
    assert found  # every part is optional
    return found["time"] or "", found["group"] or found["place"] or "", line[found.end() :]


def _start(gap: str) -> str:
    return (
        rf"\s*(?:(?P<time>{_TIME}){gap})?"
        rf"(?:(?P<group>{_GROUP_OF_CPUS}){gap}\d+{gap}|(?P<place>{_CPU_OR_THREAD}){gap})?"
    )


_PLAIN_START = _start(r"\s+")
_PLAIN = re.compile(
    rf"{_PLAIN_START}(?P<count>{_UNCOUNTED}|\d+(?:{_MARK}\d+)*)\s+(?:(?:msec|ns|Joules|MiB)\s+)?"
    rf"(?P<event>{_EVENT})(?!\S)"
)
_PLAIN_METRIC_ONLY = re.compile(rf"{_PLAIN_START}\s*(?:(?P<event>[A-Za-z]\w*(?: \(\w+\))?)\s*)?")


@lru_cache(maxsize=64)
def _csv_patterns(separator: str) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    gap = re.escape(separator)
    counted = (
        rf"{_start(gap)}(?P<count>{_UNCOUNTED}|\d[\d.,]*?(?:[eE]\+\d+)?){gap}[A-Za-z]*{gap}(?P<event>{_EVENT})"
        rf"(?:{gap}[\w/.@-]*?)??(?:{gap}{_DECIMAL}%)?{gap}(?:\d+|\d[\d.,]*E\+\d+){gap}(?P<running>\d{{1,3}}(?:[.,]\d\d?)?)"
        rf"(?:{gap}|\s*$)"
    )
    metric_only = rf"{_start(gap)}{gap}(?:[^%]*?(?P<event>Topdown\w*(?: \(\w+\))?))?"
    percent = r"-?\d+(?:\.\d+)?" if separator == "," else _DECIMAL
    share = rf"{gap}(?P<percent>{percent}){gap}{_SHARE_UNIT}"
    return re.compile(counted), re.compile(metric_only), re.compile(share)


def _row(found: re.Match[str], metric: re.Match[str] | None, running: str | None = None) -> Row:
    fields = {name: text or "" for name, text in found.groupdict().items()}
    return Row(
        fields["time"],
        fields["group"] or fields["place"],
        fields["event"],
        _count(fields["event"], fields.get("count", "<")),
        _running(fields.get("running", running)),
        metric["name"] if metric else "",
        metric["percent"] if metric else "",
    )


def _count(event: str, text: str) -> int | None:
    known = event_named(event)
    if not known or text.startswith("<"):
        return None
    if "E+" in text:
        raise BadInput(
            f"'{text}' is no whole count of {known.name}: a spreadsheet has rounded it",
            "give perf's own file",
        )
    if not _WHOLE.fullmatch(text):
        raise BadInput(f"'{text}' is no whole count of {known.name} in any locale", REMEDY)
    return int(re.sub(r"\D", "", text))


def _running(percent: str | None) -> float:
    return float(percent.replace(",", ".")) / 100 if percent and re.fullmatch(_DECIMAL, percent) else 1
