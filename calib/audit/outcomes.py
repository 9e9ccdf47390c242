"""Finds the columns that were measured with the label, or made from it, and so would give it away."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np

from calib.audit.header import SPREAD_WORDS, words_of
from calib.audit.points import Floats, Texts

RESULT_WORDS = SPREAD_WORDS | {
    *("mean", "median", "cycles", "latency", "throughput", "gflops", "perf", "performance", "ipc"),
    *("energy", "power", "score", "cost"),
}
FEWEST_ROWS = 8  # fewer may agree by chance
MOST_CHOICES = 12


def outcomes_among(
    features: Mapping[str, Floats], labels: Texts, timings: Mapping[str, Floats]
) -> dict[str, str]:
    """Each with the reason."""
    choices, found = {*labels, *timings} - {""}, {}
    classes = np.where(labels != "", np.unique(labels, return_inverse=True)[1], np.nan)
    for key, column in features.items():
        if _is_result_of_a_choice(key, choices):
            found[key] = "it is measured under one of the choices; if it is a time, give --timing"
        elif len(features) > 1 and _recodes(column, classes):
            found[key] = "it is the label as a number"
        elif any(_equal(column, each) for each in _made_of(timings)):
            found[key] = "it is worked out from the timings"
    return found


def _is_result_of_a_choice(key: str, choices: set[str]) -> bool:
    words = set(words_of(key))
    named = (set(words_of(choice)) for choice in choices if re.search(r"[^\W\d]\w", choice))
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
