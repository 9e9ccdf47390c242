"""A clone beside its original, as rows."""

from collections.abc import Iterator, Sequence

from calib.clone.comparison import Comparison
from calib.clone.matches import CONVERGED, NEAR_GAIN, NEAR_RATE, NEAR_SHARE, Match, shown
from calib.clone.trust import Answer, never_answered
from calib.core.profile import Profile
from calib.report.terminal import columns, heading, paint, paragraphs, wrapped

MOST_NAMED, MARGIN = 6, 13
ERROR_NOTE = (
    "An error is relative to the original's figure. `near` is a little too far, or at most"
    f" {NEAR_RATE} apart in a miss rate, {NEAR_SHARE} in a share or {NEAR_GAIN} in a gain."
)


def not_converged(comparison: Comparison) -> str:
    """Empty if the search did."""
    gaps = [
        f"{each.name} could not be measured" if each.clone is None else f"{each.name} is {each.gap}"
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
        cells.append((each.name, shown(each.original), shown(each.clone), each.percent, each.verdict))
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
