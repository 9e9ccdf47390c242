"""Writes a clone's folder: its source, its Makefile, and what was measured, for programs and for people."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from calib.clone.cloner import Clone
from calib.clone.goals import curve_of
from calib.clone.runner import TEMPLATES
from calib.clone.tables import ERROR_NOTE, Match, shown
from calib.core.errors import BadInput
from calib.core.keeping import HIDDEN, Results, write_outputs
from calib.core.profile import CACHES, MISSES, profile_text
from calib.core.records import to_json
from calib.report.drawing import Chart, drawn, log_axes, own_style, size_ticks, stroke
from calib.report.page import template_in

FORMAT = 1
RECORD = "clone.json"
FILES = ("clone.c", "Makefile", "clone-profile.json", "report.html", "log.txt")


def check_folder(out: Path, profile: Path) -> None:
    """Only what an earlier clone wrote, and nobody has changed, may be replaced."""
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out} is not a folder", "choose another with --out")
    try:
        written = dict(json.loads((out / RECORD).read_bytes())["files"])
    except (OSError, ValueError, LookupError, TypeError):
        written = {}
    for path in (out / name for name in (*FILES, *[RECORD] * (not written))):
        if path.exists() and (written.get(path.name) != _digest(path.read_bytes()) or path.samefile(profile)):
            raise BadInput(
                f"{path} would be replaced, and is not an earlier clone's own",
                "choose another folder with --out",
            )


def write_clone(clone: Clone, out: Path) -> str:
    """Returns the record."""
    template, rows = template_in(TEMPLATES, "clone.html.j2"), clone.matches
    texts = (
        clone.source,
        clone.makefile,
        profile_text(clone.got),
        template.render(clone=clone, rows=rows, charts=_charts(clone), shown=shown, error_note=ERROR_NOTE),
        "".join(f"{line}\n" for line in clone.log),
    )
    files = dict(zip(FILES, texts, strict=True))
    record = {
        "format": FORMAT,
        "matches": [
            {key: getattr(each, key) for key in ("name", "original", "clone", "error", "matched", "verdict")}
            for each in rows
        ],
        "plan": [{**to_json(step.member), "share": step.share} for step in clone.steps],
        "nearest": [each.title for each in clone.nearest],
        "notes": clone.notes,
        "files": {name: _digest(text.encode()) for name, text in files.items()},
    }
    files[RECORD] = json.dumps(record, indent=1) + "\n"
    write_outputs(out, files, Results(RECORD, _loss(out, rows), FILES), prefix=HIDDEN)
    return files[RECORD]


def _loss(out: Path, rows: Sequence[Match]) -> str:
    try:
        earlier = {
            each["name"]: each["original"] for each in json.loads((out / RECORD).read_bytes())["matches"]
        }
    except (OSError, ValueError, LookupError, TypeError):
        return "cannot be read"
    same = all(earlier.get(each.name, each.original) == each.original for each in rows)
    return "" if same else "is of another profile's clone"


def _charts(clone: Clone) -> list[Chart]:
    with own_style():
        return [_chart(clone, level) for level in CACHES if len(curve_of(clone.original, level)) > 1]


def _chart(clone: Clone, level: str) -> Chart:
    axes, title = log_axes("cache size", "per thousand instructions"), MISSES[f"{level}_mpki"]
    axes.set_yscale("linear")
    for ink, profile in (("line0", clone.original), ("line1", clone.got)):
        curve = curve_of(profile, level)
        axes.plot([each.size for each in curve], [*curve.values()], "o", ms=3, **stroke(ink, "measured"))
    axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    size_ticks(axes)
    return drawn(axes, title[0].upper() + title[1:])


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
