"""A profile, and a clone beside its original, as rows."""

from collections.abc import Iterator, Sequence

from calib.clone.comparison import Comparison
from calib.clone.figures import counted_at
from calib.clone.matches import CONVERGED, NEAR_GAIN, NEAR_RATE, NEAR_SHARE, Match, shown
from calib.clone.trust import Answer, never_answered
from calib.core.profile import CACHES, Profile
from calib.report.terminal import columns, heading, paint, paragraphs, wrapped
from calib.report.wording import amount, number

MOST_NAMED, MARGIN = 6, 13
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
    never = _labelled("never", "; ".join(never_answered(original)), indent=2)
    trust = [heading("May the clone be trusted?"), *_trust_rows(comparison.answers), *never]
    return paragraphs(_match_rows(comparison.own), trust)


def _match_rows(rows: Sequence[Match]) -> list[str]:
    cells = [("", "original", "clone", "error", "")]
    for each in rows:
        error = "" if each.error is None else f"{each.error:+.1%}"
        cells.append((each.name, shown(each.original), shown(each.clone), error, each.verdict))
    return [*columns(cells, right=[1, 2, 3], statuses=[4]), *wrapped(ERROR_NOTE, "  ", "  ")]


def _trust_rows(answers: Sequence[Answer]) -> Iterator[str]:
    """Only a doubt is given its reason."""
    for evidence in dict.fromkeys(each.evidence for each in answers if each.evidence):
        yield f"  by {evidence}"
        chosen = [each for each in answers if each.evidence == evidence]
        if trusted := [each.title for each in chosen if each.trust == "yes"]:
            yield from _labelled("yes", ", ".join(trusted))
        for trust in ("roughly", "no"):
            for each in (each for each in chosen if each.trust == trust):
                yield from _labelled(trust, f"{each.title}: {each.reason}")
    if unknown := [each.title for each in answers if each.trust == "unknown"]:
        yield from _labelled("unknown", ", ".join(unknown), indent=2)


def _labelled(label: str, text: str, indent: int = 4) -> list[str]:
    first, *rest = wrapped(text, f"{' ' * indent}{label}".ljust(MARGIN), " " * MARGIN)
    return [first.replace(label, paint(label, label), 1), *rest]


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
