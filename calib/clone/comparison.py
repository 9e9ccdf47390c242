"""A clone beside its original, from the two profiles alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from calib.clone.figures import USUAL_TLB, known_figures, misses_with
from calib.clone.matches import (
    CONVERGED,
    HEADLINES,
    NEAR_GAIN,
    NEAR_SHARE,
    WITH_CAUSES,
    WITH_COUNTS,
    Limits,
    Match,
)
from calib.clone.questions import CAUSES, COUNTED, OTHER, TITLES, Question, Response, beside, questions_of
from calib.clone.trust import Answer, answer
from calib.core.causes import PAGE, Causes, Phase, whole
from calib.core.profile import MIX, Cache, Profile

PREFETCHER = "prefetcher_gain"
NO_EFFECT = 0.005
MAIN_SHARES = ("load_share", "store_share", "branch_share")
SHARES = Limits(OTHER.tolerance, OTHER.nearly, 2 * NEAR_SHARE)


@dataclass(frozen=True)
class Comparison:
    """`own` are the figures of the profiled design. `questions` and `answers` have each of TITLES."""

    own: Sequence[Match]
    questions: Sequence[Question]
    answers: Sequence[Answer]

    @property
    def matches(self) -> list[Match]:
        of_misses = (each for each in self.questions if each.evidence == COUNTED)
        return [*self.own, *(point for each in of_misses for point in each.points if point.design)]

    @property
    def unconverged(self) -> list[Match]:
        """What the search had to reach, and failed to or could not measure."""
        return [each for each in self.own if each.metric in HEADLINES and each.verdict in ("fail", "skipped")]


def compare(original: Profile, got: Profile) -> Comparison:
    own = [*_own(original, got)]
    asked = {name: Question(name, CAUSES, []) for name in TITLES}
    for name, metrics in (("mix", MIX), ("prefetcher", [PREFETCHER])):
        points = [each for each in own if each.metric in metrics]
        asked[name] = Question(name, CAUSES, [Response(TITLES[name], points, unit="share")])
    asked |= {each.name: each for each in questions_of(original, got)}
    if original.causes and got.causes:
        asked |= {each.name: each for each in _over_time(original.causes, got.causes)}
    answers = {name: answer(each) for name, each in asked.items()}
    lacking = [name for name in MAIN_SHARES if name not in known_figures(original)]
    if original.causes is None and lacking and answers["mix"].trust in ("yes", "roughly"):
        answers["mix"] = Answer("mix", "unknown", f"the profile has no {' or '.join(lacking)}")
    elif original.causes is None and answers["mix"].trust == "yes":
        reason = f"{answers['mix'].reason}; the kinds of arithmetic are not known"
        answers["mix"] = replace(answers["mix"], trust="roughly", reason=reason)
    gains = [each for each in own if each.metric == PREFETCHER and each.matched is False]
    if gains:
        answers["prefetcher"] = answer(Question("prefetcher", CAUSES, [Response("", gains)]))
    return Comparison(own, [*asked.values()], [*answers.values()])


def _own(original: Profile, got: Profile) -> Iterator[Match]:
    standard = WITH_CAUSES if original.causes else WITH_COUNTS
    wanted, found = known_figures(original), known_figures(got)
    limits = {**dict.fromkeys(HEADLINES, standard.own_design), "ipc": standard.ipc}
    limits |= dict.fromkeys(MIX, standard.mix)
    if got.causes and not original.causes:
        sets, ways = USUAL_TLB
        for level in ("itlb", "dtlb"):
            rate = misses_with(whole(got.causes), level, Cache(sets * ways * PAGE, ways, PAGE))
            if rate is not None:
                found[f"{level}_mpki"], limits[f"{level}_mpki"] = rate, standard.other_design
    for name in (each for each in limits if each in wanted):
        yield Match(name, wanted[name], found.get(name), limits[name])
    if effect := original.sensitivities.prefetcher:
        gain = got.sensitivities.prefetcher.gain if got.sensitivities.prefetcher else None
        same_way = effect.gain * (gain or 0) > 0 or abs(effect.gain) < NO_EFFECT
        yield Match(PREFETCHER, effect.gain, gain, Limits(CONVERGED, slack=NEAR_GAIN * same_way))
    yield from (Match(name, value) for name, value in wanted.items() if name not in limits)


def _over_time(original: Causes, got: Causes) -> Iterator[Question]:
    """Phases are set side by side only if there are as many of each."""
    most = [max(len(each.threads) for each in side.phases) for side in (original, got)]
    pair = whole(original), whole(got)
    threads = [
        Match("threads", most[0], most[1]),
        Match("the busiest thread's share", max(pair[0].threads), max(pair[1].threads), SHARES),
        *beside(pair, _shared, OTHER),
    ]
    yield Question("threads", CAUSES, [Response(TITLES["threads"], threads)])

    points = [Match("phases", len(original.phases), len(got.phases))]
    if len(original.phases) == len(got.phases) > 1:
        for number, (wanted, found) in enumerate(zip(original.phases, got.phases, strict=True), 1):
            shares = wanted.instructions / pair[0].instructions, found.instructions / pair[1].instructions
            own = [
                Match("share", *shares, SHARES),
                Match("threads", len(wanted.threads), len(found.threads)),
                *beside((wanted, found), _rates, OTHER),
            ]
            points += [replace(each, design=f"phase {number}") for each in own]
    yield Question("phases", CAUSES, [Response(TITLES["phases"], points)])


def _shared(phase: Phase) -> dict[str, float]:
    kinds = phase.near, phase.far
    return {
        "misses of lines that others read": sum(each.rate * each.shared_read for each in kinds),
        "misses of lines that others write": sum(each.rate * each.shared_written for each in kinds),
    }


def _rates(phase: Phase) -> dict[str, float]:
    counts = {name: phase.counts[name] for name in HEADLINES if name in phase.counts}
    return counts | {"branch_mpki": phase.branches.simple_conditional + phase.branches.simple_indirect}
