"""Trains a small tree on each set, and scores it on groups of the reference that it has not seen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec

import numpy as np
from scipy.special import stdtrit

from calib.audit.points import Flags, Floats, Indices, Points, Texts
from calib.audit.settings import Settings
from calib.audit.space import Placed, Space

HELD_OUT_SHARE = 0.3
CONFIDENCE = 0.95
DEPTH = 8
FIRST_SIZE, SIZE_STEP = 4, 4
MOST_LABELS = 100
FLOAT32_LIMIT = 1e30
NO_EXTRA = "it needs scikit-learn, which the extra `audit` brings: pip install 'simcalib[audit]'"


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    accuracy: Estimate
    speedup: Estimate | None


@dataclass(frozen=True)
class Step:
    rows: float
    score: Score


@dataclass(frozen=True)
class Use:
    """The last step of `curve` takes all the rows allowed. `withheld` rows would have leaked.

    `added` is trained on the set and the rest of the reference, and `change` is that against the rest alone.
    """

    not_run: str = ""
    curve: tuple[Step, ...] = ()
    withheld: float | None = None
    added: Score | None = None
    change: Score | None = None


@dataclass(frozen=True)
class Training:
    """`sets` includes the reference, whose other groups are a baseline. Speed-ups are over `fixed_choice`."""

    not_run: str = ""
    groups: int | None = None
    held_out_groups: int | None = None
    fixed_choice: str | None = None
    baselines: Mapping[str, Score] = field(default_factory=dict)
    sets: Mapping[str, Use] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Rows:
    """A set as numbers. `marks` are what gives a row away; -1 is no label, or no mark."""

    features: Floats
    labels: Indices
    marks: Sequence[Indices]


@dataclass(frozen=True)
class _Answers:
    """What the reference knows. Choices are numbered; `log_times` has NaN for one that was not timed."""

    labels: Indices
    log_times: Floats
    is_timed: Flags
    fixed_choice: int | None

    @classmethod
    def of(cls, reference: Points, labels: Indices, choices: Sequence[str]) -> "_Answers":
        absent = np.full(len(reference), np.nan)
        log_times = np.log(np.column_stack([reference.timings.get(each, absent) for each in choices]))
        timed = [at for at, each in enumerate(choices) if each in reference.timings]
        is_timed = np.asarray(np.isfinite(log_times[:, timed]).all(axis=1) & bool(timed))
        fixed = timed[log_times[is_timed][:, timed].mean(axis=0).argmin()] if is_timed.any() else None
        return cls(labels, log_times, is_timed, fixed)

    def fastest(self, rows: Indices) -> Indices:
        return np.asarray(np.nan_to_num(self.log_times[rows], nan=np.inf).argmin(axis=1))

    def judge(self, rows: Indices, chosen: Indices) -> tuple[float, float]:
        """The accuracy, and the mean logarithm of the speed-up or NaN."""
        taken, right = self.log_times[rows, chosen], chosen == self.labels[rows]
        tied = self.labels[rows] < 0
        right[tied] = taken[tied] == self.log_times[rows[tied], self.fastest(rows[tied])]
        timed = self.is_timed[rows]
        if self.fixed_choice is None or not timed.any():
            return float(right.mean()), math.nan
        return float(right.mean()), float((self.log_times[rows, self.fixed_choice] - taken)[timed].mean())


def use_as_training(space: Space, settings: Settings) -> Training:
    reference = space.reference.points
    choices = sorted({*reference.timings, *(x for each in space.everyone for x in each.points.labels)} - {""})
    if not (reference.labels != "").any():
        return Training("the reference has no labels, and no timings that tell two choices apart")
    if not 2 <= len(choices) <= MOST_LABELS:
        return Training(f"it needs 2 to {MOST_LABELS} different labels, and there are {len(choices):,}")
    if find_spec("sklearn") is None:
        return Training(NO_EXTRA)
    sets, groups = _numbered(space, choices, settings.keep_equal)
    answers = _Answers.of(reference, sets[0].labels, choices)
    labels_are_timed = set(reference.labels) <= {"", *reference.timings}
    is_scored = (sets[0].labels >= 0) | (answers.is_timed & labels_are_timed)
    distinct = np.unique(groups[is_scored])
    if len(distinct) < 2:
        return Training("the reference has one group, so none can be held out; choose others with --group")
    count = max(1, round(HELD_OUT_SHARE * len(distinct)))
    random = np.random.default_rng(settings.seed)
    splits = [np.isin(groups, random.permutation(distinct)[:count]) for _ in range(settings.repeats)]
    study = _Study(sets[0], answers, splits, is_scored, len(distinct), count, settings)
    notes = []
    if loose := np.count_nonzero(reference.groups == ""):
        notes.append(
            f"{loose:,} of the reference's rows have no group, and are held out by name or one by one; "
            "that flatters a model if rows are related, so give --group"
        )
    if answers.fixed_choice is not None and (untimed := sorted(set(choices) - set(reference.timings))):
        notes.append(f"the reference has no timing for {untimed}, so a model that picks one has no speed-up")
    if answers.fixed_choice is not None and (gaps := np.count_nonzero(~answers.is_timed)):
        notes.append(f"speed-ups leave out the reference's rows that lack a timing: {gaps:,}")
    if unscored := np.count_nonzero(~is_scored):
        notes.append(f"the reference's rows with no label are not scored: {unscored:,}")
    uses = {placed.name: study.use_of(rows) for placed, rows in zip(space.everyone, sets, strict=True)}
    fixed = None if answers.fixed_choice is None else choices[answers.fixed_choice]
    return Training("", len(distinct), count, fixed, study.baselines(), uses, tuple(notes))


def _numbered(space: Space, choices: Sequence[str], keep_equal: bool) -> tuple[list[_Rows], Indices]:
    """The sets, and the group of each of the reference's rows."""
    label_numbers, seen = {"": -1, **{each: at for at, each in enumerate(choices)}}, {"": -1}

    def numbers(texts: Texts) -> Indices:
        return np.array([seen.setdefault(text, len(seen)) for text in texts], np.intp)

    def rows(placed: Placed) -> _Rows:
        labels = np.array([label_numbers[each] for each in placed.points.labels], np.intp)
        marks = [numbers(placed.points.groups), numbers(placed.points.origins)]
        features = placed.scaled.clip(-FLOAT32_LIMIT, FLOAT32_LIMIT)
        return _Rows(features, labels, marks if keep_equal else [*marks, placed.identities])

    sets = [rows(each) for each in space.everyone]
    group, origin = sets[0].marks[:2]
    alone = len(seen) + space.reference.identities
    return sets, np.select([group >= 0, origin >= 0], [group, origin], alone)


@dataclass(frozen=True)
class _Study:
    """Every model meets the same `splits`, each of which flags the reference's held-out rows."""

    reference: _Rows
    answers: _Answers
    splits: Sequence[Flags]
    is_scored: Flags
    groups: int
    held_out: int
    settings: Settings

    def use_of(self, rows: _Rows) -> Use:
        labelled, pools = np.count_nonzero(rows.labels >= 0), self._pools(rows)
        if not labelled:
            return Use("it has no labels or timings")
        if not all(map(len, pools)):
            return Use("in some repeat, every row shares a group, a name or its features with a held-out one")
        is_reference, most = rows is self.reference, self.settings.train_rows
        own = [np.count_nonzero(each & (rows.labels >= 0)) for each in self.splits if is_reference]
        withheld = float(labelled - np.mean([len(each) for each in pools]) - sum(own) / len(pools))
        counts, curve, size = [min(most, len(each)) for each in pools], [], FIRST_SIZE
        while size < min(counts):
            curve.append(Step(size, self._score(self._trained(size, (rows, pools)))))
            size *= SIZE_STEP
        alone = self._alone
        scores = alone if is_reference and alone is not None else self._trained(most, (rows, pools))
        curve.append(Step(float(np.mean(counts)), self._score(scores)))
        if is_reference or alone is None:
            return Use("", tuple(curve), withheld)
        added = self._trained(most, (self.reference, self._pools(self.reference)), (rows, pools))
        change = summed_up(added - alone, self.groups, self.held_out, least_accuracy=-1)
        return Use("", tuple(curve), withheld, self._score(added), change)

    @cached_property
    def _alone(self) -> Floats | None:
        """Each repeat's scores for the rest of the reference, if it always leaves something to train on."""
        pools = self._pools(self.reference)
        return (
            self._trained(self.settings.train_rows, (self.reference, pools)) if all(map(len, pools)) else None
        )

    def baselines(self) -> dict[str, Score]:
        answers, labels = self.answers, self.reference.labels
        scores: dict[str, list[tuple[float, float]]] = {}
        for split in self.splits:
            rows = np.flatnonzero(split & self.is_scored)
            commonest = np.bincount(labels[~split & (labels >= 0)], minlength=1).argmax()
            choices = {"commonest_label": np.full(len(rows), commonest)}
            if answers.fixed_choice is not None:
                choices["fixed_choice"] = np.full(len(rows), answers.fixed_choice)
                choices["oracle"] = np.where(answers.is_timed[rows], answers.fastest(rows), labels[rows])
            for name, chosen in choices.items():
                scores.setdefault(name, []).append(answers.judge(rows, chosen))
        return {name: self._score(np.array(each)) for name, each in scores.items()}

    def _pools(self, rows: _Rows) -> list[Indices]:
        """For each split, the rows that may be trained on, shuffled."""
        pools = []
        for at, split in enumerate(self.splits):
            allowed = rows.labels >= 0
            for own, theirs in zip(rows.marks, self.reference.marks, strict=True):
                allowed &= (own < 0) | ~np.isin(own, theirs[split])
            pool = np.random.default_rng((self.settings.seed, at, 1)).permutation(np.flatnonzero(allowed))
            pools.append(pool[~split[pool]] if rows is self.reference else pool)
        return pools

    def _trained(self, most: int, *parts: tuple[_Rows, Sequence[Indices]]) -> Floats:
        """Each repeat's scores, for a tree that takes at `most` so many rows from each set's pool."""
        from sklearn.tree import DecisionTreeClassifier

        scores = []
        for at, split in enumerate(self.splits):
            features = np.vstack([rows.features[pools[at][:most]] for rows, pools in parts])
            labels = np.concatenate([rows.labels[pools[at][:most]] for rows, pools in parts])
            tree = DecisionTreeClassifier(max_depth=DEPTH, random_state=at).fit(features, labels)
            tested = np.flatnonzero(split & self.is_scored)
            scores.append(self.answers.judge(tested, tree.predict(self.reference.features[tested])))
        return np.array(scores)

    def _score(self, repeats: Floats) -> Score:
        return summed_up(repeats, self.groups, self.held_out)


def summed_up(repeats: Floats, groups: int, held_out: int, least_accuracy: float = 0) -> Score:
    """`repeats` has a row from `judge` for each. A difference of accuracies can be as low as -1."""
    # Repeats share rows, so more of them must not shrink the interval to nothing (Nadeau and Bengio).
    inflation = 1 / len(repeats) + held_out / (groups - held_out)
    quantile = stdtrit(min(len(repeats), groups) - 1, (1 + CONFIDENCE) / 2)
    mean, margin = repeats.mean(axis=0), quantile * np.sqrt(repeats.var(axis=0, ddof=1) * inflation)
    accuracy, log_speedup = np.array([mean, mean - margin, mean + margin]).T
    return Score(
        Estimate(*accuracy.clip(least_accuracy, 1).tolist()),
        None if np.isnan(log_speedup).any() else Estimate(*np.exp(log_speedup.clip(max=700)).tolist()),
    )
