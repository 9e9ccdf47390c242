"""A profile, and a clone beside its original, as rows."""

from collections.abc import Sequence

from calib.clone.comparison import Comparison
from calib.clone.figures import counted_at
from calib.clone.matches import CONVERGED, NEAR_GAIN, NEAR_RATE, NEAR_SHARE, Match, shown
from calib.clone.trust import Answer, never_answered
from calib.core.profile import CACHES, Profile
from calib.report.terminal import columns, heading, paint, paragraphs, wrapped
from calib.report.wording import amount, number

MOST_NAMED = 6
ERROR_NOTE = (
    "An error is relative to the original's figure. `near` is a little too far, or at most"
    f" {NEAR_RATE} apart in a miss rate, {NEAR_SHARE} in a share or {NEAR_GAIN} in a gain."
)


def not_converged(comparison: Comparison) -> str:
    """Empty if the search did."""
    gaps = [
        f"{each.name} could not be measured" if each.clone is None else f"{each.name} is off by {each.gap}"
        for each in comparison.unconverged
    ]
    return f"the search did not converge to within {CONVERGED:.0%}: {'; '.join(gaps)}" if gaps else ""


def not_matched(comparison: Comparison) -> str:
    """The failures that `not_converged` does not name."""
    told = comparison.unconverged
    names = [each.name for each in comparison.matches if each.matched is False and each not in told]
    more = f", and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
    return f"these did not match: {', '.join(names[:MOST_NAMED])}{more}" if names else ""


def clone_table(comparison: Comparison, original: Profile) -> str:
    never = wrapped(f"never: {'; '.join(never_answered(original))}")
    trust = [heading("The clone may be trusted for"), *_trust_rows(comparison.answers), *never]
    return paragraphs(_match_rows(comparison.own), trust)


def _match_rows(rows: Sequence[Match]) -> list[str]:
    cells = [("", "original", "clone", "error", "")]
    for each in rows:
        error = "" if each.error is None else f"{each.error:+.1%}"
        cells.append((each.name, shown(each.original), shown(each.clone), error, each.verdict))
    return [*columns(cells, right=[1, 2, 3], statuses=[4]), *wrapped(ERROR_NOTE, "  ", "  ")]


def _trust_rows(answers: Sequence[Answer]) -> list[str]:
    lines = []
    known = [each for each in answers if each.trust != "unknown"]
    width = max((len(each.title) for each in known), default=0)
    for evidence in dict.fromkeys(each.evidence for each in known):
        lines.append(f"  by {evidence}")
        for each in (each for each in known if each.evidence == evidence):
            first = f"    {each.title:{width}}  {each.trust:7}  "
            rows = wrapped(each.reason, first, " " * len(first))
            lines += [
                rows[0].replace(f"  {each.trust} ", f"  {paint(each.trust, each.trust)} ", 1),
                *rows[1:],
            ]
    if unknown := [each.title for each in answers if each.trust == "unknown"]:
        lines += wrapped(f"unknown, for lack of figures: {', '.join(unknown)}")
    return lines


def profile_table(profile: Profile) -> str:
    counted = {name: value for name, value in profile.metrics.items() if value is not None}
    rows = [(name, number(value), profile.sources.get(name) or "") for name, value in counted.items()]
    lines = [*columns(rows, right=[1])]
    if missing := [name for name in profile.metrics if name not in counted]:
        lines.append(f"  not counted: {', '.join(missing)}")
    for level in CACHES if profile.sensitivities.caches else ():
        curve = (f"{amount(at.size, 'B')} {number(rate)}" for at, rate in counted_at(profile, level).items())
        lines.append(f"  {level}_mpki by size: {', '.join(curve)}")
    if effect := profile.sensitivities.prefetcher:
        lines.append(f"  prefetchers change IPC by {effect.gain:+.1%} ({effect.source})")
    return "\n".join(lines)
