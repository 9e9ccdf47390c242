"""Reads the table of `perf stat --topdown`: a column for each share, and no counts."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from calib.core.profile import TOP_DOWN
from calib.counters.perf_stat.rows import JSON_PLACES, split_start
from calib.counters.perf_stat.top_down import LEVEL_ONE, STRAY, share_named

_UNIT = r"(?:%|percent of)(?: slots| cycles)? +"
# In plain text a title is a unit and a name, or words with single spaces between them.
_TITLE = re.compile(rf"{_UNIT}\w+|\S+(?: (?!%|percent of)\S+)*")
_BEFORE_TITLES = re.compile(
    rf"^[#+\s]*(?:(?:time|cpus|ctrs|comm-pid|{'|'.join(JSON_PLACES)})(?: +(?! |bound)|[,;\t|]))*",
    re.IGNORECASE,
)
_VALUE = re.compile(r"-?(?:\d+(?:[.,]\d+)?|nan|inf)%?|")
_SEPARATORS = ",;\t|"


class MetricTable:
    """`cores` has percentages by core, then by the time of their interval, and then by share."""

    def __init__(self) -> None:
        self.cores: dict[tuple[str, int], dict[str, dict[str, float]]] = defaultdict(dict)
        self.fault = ""
        self._names: list[str] = []
        self._separator, self._awaits_values = "", False
        self._repeats: Counter[tuple[str, str]] = Counter()

    def takes(self, line: str) -> bool:
        """Whether the line is a part of the table."""
        if line.lstrip().startswith("{"):
            return self._takes_json(line)
        return self._takes_titles(line.replace('"', "")) or self._takes_values(line.replace('"', ""))

    def _takes_titles(self, line: str) -> bool:
        if re.search(r"(?<![\w-])\d", line):
            return False
        line = _BEFORE_TITLES.sub("", line).strip()
        separator = next((each for each in _SEPARATORS if each in line), "")
        names = [_name(each) for each in (line.split(separator) if separator else _TITLE.findall(line))]
        if sum(name in TOP_DOWN for name in names) < (1 if line.startswith("%") else 2):
            return False
        if self._awaits_values:
            self.fault = "the titles of perf's top-down table are wrapped over several lines"
        self._names, self._separator, self._awaits_values = list(filter(None, names)), separator, True
        return True

    def _takes_values(self, line: str) -> bool:
        if not self._names:
            return False
        time, place, rest = split_start(line, self._separator)
        values = [each.strip() for each in rest.split(self._separator or None)]
        if not any(values) or not all(map(_VALUE.fullmatch, values)):
            return bool(place) and not any(values)  # an idle core has none
        if len(values) < len(self._names) or any(values[len(self._names) :]):
            self.fault = "a line of perf's top-down table is cut short, or has no value for some title"
        elif self._separator and not re.search(r"\d[.,]\d", " ".join(values)) and _total(values) % 100:
            self.fault = "perf's CSV cuts the top-down shares off at a locale's decimal comma"
        self._add(time, place, list(zip(self._names, values, strict=False)))
        return True

    def _takes_json(self, line: str) -> bool:
        fields = re.findall(r'"([^"]*)" ?: ?"?([^",}]*(?:,\d+)?)', line)
        shares = [(_name(key), value.strip()) for key, value in fields if _name(key) in TOP_DOWN]
        if shares:
            labels = dict(fields)
            place = next((labels[key] for key in JSON_PLACES if key in labels), "")
            self._add(labels.get("interval", ""), place, shares)
        return bool(shares)

    def _add(self, time: str, place: str, cells: Sequence[tuple[str, str]]) -> None:
        """A hybrid processor repeats the titles for each type of core, and does not say which is which."""
        self._awaits_values = False
        kinds: dict[int, dict[str, float]] = defaultdict(dict)
        for name, value in cells:
            self._repeats[f"{time} {place}", name] += 1
            if name in TOP_DOWN and re.fullmatch(r"-?\d+(?:[.,]\d+)?%?", value):
                kinds[self._repeats[f"{time} {place}", name]][name] = _total([value])
        for kind, shares in kinds.items():
            # Metrics with no unit, as Arm's once were, are shares of 1.
            first = sum(shares.get(name, 0) for name in LEVEL_ONE)
            scale = 100 if shares.keys() >= set(LEVEL_ONE) and abs(first - 1) < STRAY else 1
            if any(shares.values()):
                self.cores[place, kind][time] = {name: scale * value for name, value in shares.items()}


def _name(title: str) -> str:
    name = re.sub(rf"^{_UNIT}", "", title.strip()).replace(" ", "_")
    return share_named(name)


def _total(values: Sequence[str]) -> float:
    return sum(float(each.removesuffix("%").replace(",", ".")) for each in values if each)
