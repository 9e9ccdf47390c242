"""Fits the options that no probe pins down. It knows no simulator: `cycles` runs the programs."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from statistics import mean

from calib.core.tuning import Step
from calib.tune.knobs import Choice

# A change that gains less than this is more likely chance than a property of the hardware.
LEAST_GAIN = 0.002

Cycles = Callable[[Sequence[Step]], Mapping[str, float]]
Straying = Callable[[Sequence[Step], Collection[str]], Collection[str]]


def fit(
    choices: Sequence[Choice],
    untuned: Mapping[str, str],
    probed: Sequence[Step],
    hardware: Mapping[str, float],
    cycles: Cycles,
) -> list[Step]:
    """One option at a time, keeping what lowers the mean error. A system that loses a program is no good."""
    before = cycles(probed)
    if not before:
        return []

    def loss(seen: Mapping[str, float]) -> float:
        return mean(
            abs(math.log(seen[name] / hardware[name])) if name in seen else math.inf for name in before
        )

    kept: list[Step] = []
    least = loss(before)
    for choice in choices:
        others = list(kept)
        for value in choice.values:
            if value == untuned.get(choice.option):
                continue
            changes = {**choice.together, choice.option: value}
            trial = [
                *others,
                *(Step(name, untuned.get(name, ""), to, "fitted") for name, to in changes.items()),
            ]
            if (found := loss(cycles([*probed, *trial]))) < least - LEAST_GAIN:
                kept, least = trial, found
            elif choice.ordered:
                break
    return kept


def harmless(
    probed: Sequence[Step], fitted: Sequence[Step], suspects: Collection[str], straying: Straying
) -> list[Step]:
    """The fitted steps that push no probe out of tolerance. `suspects` stray with all of them applied."""
    pushed = set(suspects) - set(straying(probed, suspects))
    kept: list[Step] = []
    for step in fitted:
        if not (pushed and straying([*probed, *kept, step], pushed)):
            kept.append(step)
    return kept
