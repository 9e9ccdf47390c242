"""Writes the patch, the record and the report."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from calib.core.errors import BadInput
from calib.core.keeping import Results, write_outputs
from calib.core.records import to_json
from calib.offload.builder import TEMPLATES
from calib.offload.catalogue.entries import entries
from calib.offload.findings import FORMAT, IN_THE_PATCH, Finding, Offload
from calib.offload.measure.timing import WARM
from calib.offload.sharing import shareable
from calib.report.terminal import visible, wrapped
from calib.report.wording import counted

PATCH, RECORD, REPORT = "offload.patch", "offload.json", "report.html"
METHOD = "Old and new were compared on many inputs. That is testing, and not proof."
MOST_UNHANDLED = 8


def check_folder(out: Path) -> None:
    """Only an earlier run's files may be replaced."""
    if any(each.exists() and not each.is_dir() for each in (out, *out.parents)):
        raise BadInput(f"{out} is not a folder", "choose another with --out")
    try:
        is_ours = {"format", "findings"} <= set(json.loads((out / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        is_ours = False
    for path in (out / name for name in (PATCH, RECORD, REPORT)):
        if path.exists() and not is_ours:
            raise BadInput(
                f"{path} would be replaced, and is not an earlier run's", "choose another folder with --out"
            )


def write_offload(offload: Offload, out: Path) -> str:
    """Returns the record."""
    from calib.report.page import template_in

    offload = shareable(offload)
    patch = offload.patch.encode("latin-1")
    held = {"format": FORMAT, "patch": PATCH if patch else None, "method": METHOD}
    held |= {key: value for key, value in to_json(offload).items() if key != "patch"}
    record = json.dumps(held, indent=1)
    page = template_in(TEMPLATES, "offload.html.j2").render(
        offload=offload, patch=patch.decode(errors="replace"), method=METHOD, entries=entries(), chart=_chart
    )
    files: dict[str, str | bytes] = {RECORD: f"{record}\n", REPORT: page, **({PATCH: patch} if patch else {})}
    write_outputs(out, files, Results(RECORD, _loss(out, held), (PATCH, REPORT)), remove={PATCH})
    return record


def _loss(out: Path, record: dict[str, Any]) -> str:
    """Why the earlier run's files must be kept: once its patch is applied, it cannot be made again."""
    try:
        lacking = _patched(json.loads((out / RECORD).read_bytes())) - _patched(record)
    except (OSError, ValueError, LookupError, TypeError):
        return "cannot be read"
    return "has a patch for functions that this run does not patch" if lacking else ""


def _patched(record: dict[str, Any]) -> set[tuple[str, str]]:
    found = (each for each in record["findings"] if each["status"] in IN_THE_PATCH)
    return {(each["file"], each["function"]) for each in found}


def summary(offload: Offload) -> Iterator[str]:
    unhandled = [each for each in offload.findings if each.function and not each.entry]
    for each in (each for each in offload.findings if each not in unhandled[MOST_UNHANDLED:]):
        share = f", {each.share_of_time:.0%} of the time" if each.share_of_time else ""
        where = f"{each.file}:{each.line}: {each.function}" if each.function else each.file
        yield visible(f"{where}: {each.status.replace('_', ' ')}{share}")
        for text in (each.reason, *each.notes):
            yield from wrapped(text)
    if unhandled[MOST_UNHANDLED:]:
        yield f"{counted(len(unhandled) - MOST_UNHANDLED, 'more unhandled function')}: see {REPORT}"
    places: dict[str, list[str]] = {}
    for opening in offload.openings:
        text = f"{' or '.join(opening.takers)} could take its {opening.call}: {opening.note}"
        places.setdefault(text, []).append(f"{opening.file}:{opening.line}: {opening.function}: an opening")
    for text, (first, *others) in places.items():
        yield visible(first) + f", with {len(others)} more like it" * bool(others)
        yield from wrapped(text)
    if offload.unmatched:
        yield f"{counted(len(offload.unmatched), 'candidate')} computed nothing in the catalogue."
    if offload.tests:
        yield f"Your test command: {offload.tests.reason}."
    is_tuned = any(each.status == "retuned" for each in offload.findings)
    why = "it is tuned already" if is_tuned else "nothing is worth it"
    yield METHOD if offload.patch else f"No patch: {why}."


def _chart(finding: Finding) -> str:
    from calib.report.drawing import INKS, inline_svg, log_axes, own_style, stroke

    timings = [each for each in finding.timings if each.condition == WARM]
    sizes, old, new = zip(*((each.size, each.old, each.new) for each in timings), strict=True)
    with own_style():
        axes = log_axes("size", "ns for a call")
        for ink, times in (("line0", old), ("line1", new)):
            axes.plot(sizes, [each.observed for each in times], **stroke(ink, "measured"))
            for size, time in zip(sizes, times, strict=True):
                face = INKS[ink] if time.ns else "none"
                axes.plot(size, time.observed, "o", markersize=4, color=INKS[ink], markerfacecolor=face)
        if max(each.gain for each in timings) > 30 or old[-1].observed > 300 * new[0].observed:
            axes.yaxis.get_major_locator().set_params(subs=(1,))  # type: ignore[call-arg]
        if finding.break_even:
            axes.axvline(finding.break_even, **stroke("soft", "assumed"))
            is_late = finding.break_even**2 > sizes[-1]
            axes.annotate(
                f"break-even: {finding.break_even}",
                (finding.break_even, 0.97),
                (-6 if is_late else 6, 0),
                axes.get_xaxis_transform(),
                "offset points",
                ha="right" if is_late else "left",
                va="top",
            )
        return inline_svg(axes, f"{finding.file} {finding.function} {WARM}")
