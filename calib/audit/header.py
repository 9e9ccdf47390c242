"""Finds a table's header among its title rows, and what each column is for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from statistics import median_low

from calib.audit.cells import is_missing, is_number
from calib.audit.settings import Settings, column_key
from calib.core.errors import BadInput
from calib.counters.spreadsheet import MOST_TITLE_ROWS, SEPARATORS, lines_of, split_line, trimmed

LINES_LOOKED_AT = 200
USUAL = {
    "name": ("name", "benchmark", "kernel", "program", "file", "id"),
    "label": ("label", "class", "oracle", "best"),
    "group": ("group", "suite"),
}
# Labels only where there is no other: beside timings, a `target` may be an architecture.
LAST_LABELS = ("outcome", "winner", "fastest", "target")
TIME_WORDS = frozenset(("time", "runtime", "timing", "elapsed", "duration"))
TIME_UNITS = frozenset(("s", "sec", "seconds", "ms", "us", "\u03bcs", "ns"))
OTHER_UNITS = frozenset(("b", "kb", "mb", "kib", "mib", "bytes", "count", "cycles"))
SPREAD_WORDS = frozenset(("std", "stdev", "stddev", "sd", "var", "variance", "err", "error", "stderr", "ci"))
# In a title whose words are joined by spaces. `branch_targets` and `result_size` may well be features.
OUTCOME = re.compile(
    r"speed ?up|slow ?down|oracle|outcome|winner|fastest|faster|slower|\b(?:best|optimal|label\b|wins?\b)"
    r"|^(?:target|class|result|verdict|decision|choice|penalty|y true|ground truth)(?: id| code| index)?$"
)
FRACTION = re.compile(r"^-?\d*[.,]0*[1-9]")
ROW_NUMBER = re.compile(r"unnamed:_\d+|#|index|row|n[or]\.?")


@dataclass(frozen=True)
class Roles:
    """Columns by their keys. `timings` maps a choice to its column, and `rest` may be features."""

    texts: Mapping[str, str]
    timings: Mapping[str, str]
    rest: tuple[str, ...]


def likeliest_header(text: str, settings: Settings) -> list[str] | None:
    """Of the rows that hold no number and lie above some, the one with the most titles."""
    lines = lines_of(text)[:LINES_LOOKED_AT]
    named = {*settings.timings, *settings.features}
    found = [each for separator in SEPARATORS for each in _candidates(lines, separator, named)]
    return max(found)[1] if found else None


def _candidates(
    lines: Sequence[str], separator: str, named: set[str]
) -> Iterator[tuple[tuple[int, ...], list[str]]]:
    split = (split_line(line, separator) for line in lines)
    rows = [(trimmed(cells), len(cells)) for cells in split if trimmed(cells)]
    numeric = [any(is_number(cell) and cell not in named for cell in cells) for cells, _ in rows]
    for at, (cells, _) in enumerate(rows[:MOST_TITLE_ROWS]):
        below = [row for row, is_data in zip(rows[at + 1 :], numeric[at + 1 :], strict=True) if is_data]
        if not numeric[at] and below and len(cells) >= median_low(len(each) for each, _ in below):
            fits = len(cells) <= max(width for _, width in below)
            titles = len({cell for cell in cells if not is_missing(cell)})
            yield (fits, titles, -sum(numeric[:at]), _likeness_to_titles(cells), at), cells


def _likeness_to_titles(cells: Sequence[str]) -> int:
    """Tells a header from a row of units, or of failed runs, that lies just under it."""
    keys = [column_key(cell).strip("()[]") for cell in cells]
    known = any(_gives_away(key) or _is_timing(key) for key in keys)
    return known - all(key in TIME_UNITS | OTHER_UNITS for key in keys)


def roles_of(table: Mapping[str, Sequence[str]], settings: Settings, name: str) -> Roles:
    left = [key for key in table if key and not matches(key, settings.ignored)]
    asked = {"name": settings.name, "label": settings.label, "group": settings.group}
    taken = {column_key(each) for each in (*asked.values(), *settings.features, *settings.timings)}
    texts = {}
    for role, title in asked.items():
        usual = [key for key in USUAL[role] if key not in taken or role == "name"]
        if key := next((key for key in ([column_key(title)] if title else usual) if key in left), ""):
            texts[role] = key
    left = [key for key in left if key not in texts.values()]
    if settings.timings:
        timed = [key for key in left if matches(key, settings.timings)]
        left = [key for key in left if not _is_timing(key) or matches(key, settings.features)]
    else:
        timed = [key for key in left if _is_timing(key) and not matches(key, settings.features)]
        left = [key for key in left if key not in timed]
        timed = [key for key in timed if SPREAD_WORDS.isdisjoint(words_of(key))]
    rest = [key for key in left if key not in timed and (key in taken or not _gives_away(key))]
    if len(timed) > 2 and not settings.timings:  # a bare `runtime` beside others repeats one of them
        timed = [key for key in timed if set(words_of(key)) - TIME_WORDS - TIME_UNITS]
    for key in LAST_LABELS if len(timed) < 2 and not settings.label else ():
        if key in left and key not in taken and not any(map(FRACTION.search, table[key])):
            texts.setdefault("label", key)
    return Roles(texts, _choices(timed, name), tuple(rest))


def matches(key: str, patterns: Sequence[str]) -> bool:
    return any(key == each or fnmatchcase(key, each) for each in map(column_key, patterns))


def _gives_away(key: str) -> bool:
    """A row's number, its label or its speed-up would tell a model the answer."""
    is_usual = any(key in titles for titles in USUAL.values())
    return is_usual or bool(ROW_NUMBER.fullmatch(key)) or bool(OUTCOME.search(" ".join(words_of(key))))


def _is_timing(key: str) -> bool:
    words = words_of(key)
    is_rate = "/" in key or "per" in words
    has_unit = len(words) > 1 and words[-1] in TIME_UNITS
    return not is_rate and (has_unit or not TIME_WORDS.isdisjoint(words))


def time_units_in(cells: Sequence[str]) -> set[str]:
    return {column_key(cell).strip("()[]") for cell in cells} & TIME_UNITS


def _choices(timed: Sequence[str], name: str) -> dict[str, str]:
    """`runtime_cpu` and `CPU time (ms)` both time the choice `cpu`."""
    units = {words[-1] for words in map(words_of, timed) if len(words) > 1 and words[-1] in TIME_UNITS}
    if len(units) > 1:
        raise BadInput(f"{name}: the timings {list(timed)} differ in unit", "convert them, or use --timing")
    short = ["_".join(word for word in words_of(key) if word not in TIME_WORDS | units) for key in timed]
    return dict(zip(short if all(short) and len(set(short)) == len(short) else timed, timed, strict=True))


def words_of(key: str) -> list[str]:
    """A key has lost its capitals, so `cpuTime` is split by its words."""
    apart = re.sub(r"(?<=[cg]pu)(?=(?:run)?time)|(?<=time)(?=[cg]pu)", "_", key)
    return re.findall(r"[^\W_]+", apart)
