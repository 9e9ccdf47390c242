"""Trains a small tree on each set, and scores it on groups of the reference that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

import numpy as np

from calib.audit.points import Flags, Floats, Indices, Texts
from calib.audit.scoring import Answers, Score, summed_up
from calib.audit.settings import Settings
from calib.audit.space import Placed, Space

HELD_OUT_SHARE = 0.3
DEPTH = 8
FIRST_SIZE, SIZE_STEP = 4, 4
MOST_LABELS = 100
FLOAT32_LIMIT = 1e30
NO_EXTRA = "it needs scikit-learn, which the extra `audit` brings: pip install 'simcalib[audit]'"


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

    def pool(self, reference: "_Rows", held_out: Flags, seed: Sequence[int]) -> Indices:
        """The rows that may be trained on, shuffled."""
        allowed = self.labels >= 0
        for own, theirs in zip(self.marks, reference.marks, strict=True):
            allowed &= (own < 0) | ~np.isin(own, theirs[held_out])
        return np.random.default_rng(seed).permutation(np.flatnonzero(allowed))


def use_as_training(space: Space, settings: Settings) -> Training:
    reference = space.reference.points
    choices = sorted({*reference.timings, *(x for each in space.everyone for x in each.points.labels)} - {""})
    if not (reference.labels != "").any():
        return Training("the reference has no labels, and no timings that tell two choices apart")
    if not 2 <= len(choices) <= MOST_LABELS:
        return Training(f"it needs 2 to {MOST_LABELS} different labels, and there are {len(choices):,}")
    if find_spec("sklearn") is None:
        return Training(NO_EXTRA)
    sets, groups, notes = _numbered(space, choices, settings.keep_equal)
    answers = Answers.of(reference, sets[0].labels, choices)
    is_scored = (sets[0].labels >= 0) | (
        answers.is_timed & (set(reference.labels) <= {"", *reference.timings})
    )
    distinct = np.unique(groups[is_scored])
    if len(distinct) < 2:
        return Training("the reference has one group, so none can be held out; choose others with --group")
    count = max(1, round(HELD_OUT_SHARE * len(distinct)))
    random = np.random.default_rng(settings.seed)
    splits = [np.isin(groups, random.permutation(distinct)[:count]) for _ in range(settings.repeats)]
    study = _Study(sets[0], answers, splits, is_scored, len(distinct), count, settings)
    if answers.fixed_choice is not None and (untimed := sorted(set(choices) - set(reference.timings))):
        notes.append(f"the reference has no timing for {untimed}, so a model that picks one has no speed-up")
    if answers.fixed_choice is not None and (gaps := np.count_nonzero(~answers.is_timed)):
        notes.append(f"speed-ups leave out the reference's rows that lack a timing: {gaps:,}")
    if unscored := np.count_nonzero(~is_scored):
        notes.append(f"the reference's rows with no label are not scored: {unscored:,}")
    uses, alone = {}, None
    for placed, rows in zip(space.everyone, sets, strict=True):
        uses[placed.name], scores = study.use_of(rows, alone)
        alone = scores if rows is sets[0] else alone
    fixed = None if answers.fixed_choice is None else choices[answers.fixed_choice]
    return Training("", len(distinct), count, fixed, study.baselines(), uses, tuple(notes))


def _numbered(
    space: Space, choices: Sequence[str], keep_equal: bool
) -> tuple[list[_Rows], Indices, list[str]]:
    """The sets, the group of each of the reference's rows, and what there is to say of those groups."""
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
    groups = np.where(
        group >= 0, group, np.where(origin >= 0, origin, len(seen) + space.reference.identities)
    )
    notes = [
        f"{loose:,} of the reference's rows have no group, and are held out by name or one by one; "
        "that flatters a model if rows are related, so give --group"
        for loose in filter(None, [np.count_nonzero(group < 0)])
    ]
    return sets, groups, notes


@dataclass(frozen=True)
class _Study:
    """Every model meets the same `splits`, each of which flags the reference's held-out rows."""

    reference: _Rows
    answers: Answers
    splits: Sequence[Flags]
    is_scored: Flags
    groups: int
    held_out: int
    settings: Settings

    def use_of(self, rows: _Rows, alone: Floats | None) -> tuple[Use, Floats | None]:
        """Also gives each repeat's scores, which for the reference are what `alone` is for the others."""
        labelled, pools = np.count_nonzero(rows.labels >= 0), self._pools(rows)
        if not labelled:
            return Use("it has no labels or timings"), None
        if not all(map(len, pools)):
            return Use(
                "in some repeat, every row shares a group, a name or its features with a held-out one"
            ), None
        own = [np.count_nonzero(each & (rows.labels >= 0)) for each in self.splits if rows is self.reference]
        withheld = float(labelled - np.mean([len(each) for each in pools]) - sum(own) / len(pools))
        pools = [each[: self.settings.train_rows] for each in pools]
        curve, size = [], FIRST_SIZE
        while size < min(map(len, pools)):
            curve.append(Step(size, self._score(self._trained([(rows, [each[:size] for each in pools])]))))
            size *= SIZE_STEP
        scores = self._trained([(rows, pools)])
        curve.append(Step(float(np.mean([len(each) for each in pools])), self._score(scores)))
        if alone is None:
            return Use("", tuple(curve), withheld), scores
        rest = [each[: self.settings.train_rows] for each in self._pools(self.reference)]
        added = self._trained([(self.reference, rest), (rows, pools)])
        change = summed_up(added - alone, self.groups, self.held_out, least_accuracy=-1)
        return Use("", tuple(curve), withheld, self._score(added), change), scores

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
        seed = self.settings.seed
        pools = [rows.pool(self.reference, split, (seed, at, 1)) for at, split in enumerate(self.splits)]
        if rows is self.reference:
            return [pool[~split[pool]] for pool, split in zip(pools, self.splits, strict=True)]
        return pools

    def _trained(self, parts: Sequence[tuple[_Rows, Sequence[Indices]]]) -> Floats:
        from sklearn.tree import DecisionTreeClassifier

        scores = []
        for at, split in enumerate(self.splits):
            features = np.vstack([rows.features[pools[at]] for rows, pools in parts])
            labels = np.concatenate([rows.labels[pools[at]] for rows, pools in parts])
            tree = DecisionTreeClassifier(max_depth=DEPTH, random_state=at).fit(features, labels)
            tested = np.flatnonzero(split & self.is_scored)
            scores.append(self.answers.judge(tested, tree.predict(self.reference.features[tested])))
        return np.array(scores)

    def _score(self, repeats: Floats) -> Score:
        return summed_up(repeats, self.groups, self.held_out)
