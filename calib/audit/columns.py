"""Says what each column of a table is for, and which columns would give the label away."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from calib.audit.points import Floats, Points
from calib.audit.settings import Settings, column_key, matches
from calib.core.errors import BadInput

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
RESULT_WORDS = SPREAD_WORDS | {
    *("mean", "median", "cycles", "latency", "throughput", "gflops", "perf", "performance", "ipc"),
    *("energy", "power", "score", "cost"),
}
FEWEST_ROWS = 8  # fewer may agree by chance
MOST_CHOICES = 12
ROW_NUMBER = re.compile(r"unnamed:_\d+|#|index|row|n[or]\.?")


@dataclass(frozen=True)
class Roles:
    """Columns by their keys. `timings` maps a choice to its column, and `rest` may be features."""

    texts: Mapping[str, str]
    timings: Mapping[str, str]
    rest: tuple[str, ...]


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
        timed = [key for key in timed if SPREAD_WORDS.isdisjoint(_words_of(key))]
    rest = [key for key in left if key not in timed and (key in taken or not _gives_away(key))]
    if len(timed) > 2 and not settings.timings:  # a bare `runtime` beside others repeats one of them
        timed = [key for key in timed if set(_words_of(key)) - TIME_WORDS - TIME_UNITS]
    for key in LAST_LABELS if len(timed) < 2 and not settings.label else ():
        if key in left and key not in taken and not any(map(FRACTION.search, table[key])):
            texts.setdefault("label", key)
    return Roles(texts, _choices(timed, name), tuple(rest))


def likeness_to_titles(cells: Sequence[str]) -> int:
    """Tells a header from a row of units, or of failed runs, that lies just under it."""
    keys = [column_key(cell).strip("()[]") for cell in cells]
    known = any(_gives_away(key) or _is_timing(key) for key in keys)
    return known - all(key in TIME_UNITS | OTHER_UNITS for key in keys)


def _gives_away(key: str) -> bool:
    """A row's number, its label or its speed-up would tell a model the answer."""
    is_usual = any(key in titles for titles in USUAL.values())
    return is_usual or bool(ROW_NUMBER.fullmatch(key)) or bool(OUTCOME.search(" ".join(_words_of(key))))


def _is_timing(key: str) -> bool:
    words = _words_of(key)
    is_rate = "/" in key or "per" in words
    has_unit = len(words) > 1 and words[-1] in TIME_UNITS
    return not is_rate and (has_unit or not TIME_WORDS.isdisjoint(words))


def _choices(timed: Sequence[str], name: str) -> dict[str, str]:
    """`runtime_cpu` and `CPU time (ms)` both time the choice `cpu`."""
    units = {words[-1] for words in map(_words_of, timed) if len(words) > 1 and words[-1] in TIME_UNITS}
    if len(units) > 1:
        raise BadInput(f"{name}: the timings {list(timed)} differ in unit", "convert them, or use --timing")
    short = ["_".join(word for word in _words_of(key) if word not in TIME_WORDS | units) for key in timed]
    return dict(zip(short if all(short) and len(set(short)) == len(short) else timed, timed, strict=True))


def _words_of(key: str) -> list[str]:
    """A key has lost its capitals, so `cpuTime` is split by its words."""
    apart = re.sub(r"(?<=[cg]pu)(?=(?:run)?time)|(?<=time)(?=[cg]pu)", "_", key)
    return re.findall(r"[^\W_]+", apart)


def outcomes_among(points: Points, asked_for: Collection[str]) -> dict[str, str]:
    """The features that were measured with the label, or made from it, each with the reason."""
    features = {key: column for key, column in points.features.items() if key not in asked_for}
    choices, found = {*points.labels, *points.timings} - {""}, {}
    classes = np.where(points.labels != "", np.unique(points.labels, return_inverse=True)[1], np.nan)
    for key, column in features.items():
        if _is_result_of_a_choice(key, choices):
            found[key] = "it is measured under one of the choices; if it is a time, give --timing"
        elif len(features) > 1 and _recodes(column, classes):
            found[key] = "it is the label as a number"
        elif any(_equal(column, each) for each in _made_of(points.timings)):
            found[key] = "it is worked out from the timings"
    return found


def _is_result_of_a_choice(key: str, choices: set[str]) -> bool:
    words = set(_words_of(key))
    named = (set(_words_of(choice)) for choice in choices if re.search(r"[^\W\d]\w", choice))
    return any(own <= words and words - own <= RESULT_WORDS for own in named)


def _recodes(column: Floats, classes: Floats) -> bool:
    pairs = np.column_stack([column, classes])[~np.isnan(column + classes)]
    values, labels = (len(np.unique(each)) for each in pairs.T)
    is_enough = labels > 1 and len(pairs) >= max(FEWEST_ROWS, 2 * labels)
    return is_enough and values == labels == len(np.unique(pairs, axis=0))


def _made_of(timings: Mapping[str, Floats]) -> Iterator[Floats]:
    """One time over a constant one is left out: it may well be a feature that sets the time."""
    times = [each for each in timings.values() if len(np.unique(each)) > 1][:MOST_CHOICES]
    if len(times) > 1:
        least, most = np.min(times, axis=0), np.max(times, axis=0)
        yield from (least, most, most / least, least / most, most - least)
    for one, other in permutations(times, 2):
        ratio = one / other
        yield from (ratio, ratio - 1, 100 * (ratio - 1), one - other, np.log(ratio), np.log2(ratio))


def _equal(column: Floats, made: Floats) -> bool:
    """To within the rounding of a spreadsheet."""
    known = ~np.isnan(column + made)
    column, made = column[known], made[known]
    return len(made) >= FEWEST_ROWS and bool(np.abs(column - made).max() < 0.02 * made.std())
