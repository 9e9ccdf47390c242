"""Writes a clone's folder: its source, its Makefile, and what was measured, for programs and for people."""

import hashlib
import json
from pathlib import Path

from matplotlib.ticker import AutoLocator

from calib.clone.cloner import Clone
from calib.clone.goals import curve_of
from calib.clone.tables import ERROR_NOTE, Match, shown
from calib.clone.workbench import TEMPLATES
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


def write_clone(clone: Clone, rows: list[Match], out: Path) -> str:
    """Returns the record."""
    template = template_in(TEMPLATES, "clone.html.j2")
    texts = (
        clone.source,
        clone.makefile,
        profile_text(clone.got),
        template.render(clone=clone, rows=rows, charts=_curves(clone), shown=shown, error_note=ERROR_NOTE),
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
        "nearest": [each.title for each in clone.nearest[:3]],
        "notes": clone.notes,
        "files": {name: _digest(text.encode()) for name, text in files.items()},
    }
    files[RECORD] = json.dumps(record, indent=1) + "\n"
    write_outputs(out, files, Results(RECORD, _loss(out, rows), FILES), prefix=HIDDEN)
    return files[RECORD]


def _loss(out: Path, rows: list[Match]) -> str:
    try:
        earlier = {
            each["name"]: each["original"] for each in json.loads((out / RECORD).read_bytes())["matches"]
        }
    except (OSError, ValueError, LookupError, TypeError):
        return "cannot be read"
    same = all(earlier.get(each.name, each.original) == each.original for each in rows)
    return "" if same else "is of another profile's clone"


def _curves(clone: Clone) -> list[Chart]:
    charts = []
    for level in CACHES:
        curves = [curve_of(each, level) for each in (clone.original, clone.got)]
        if len(curves[0]) > 1:
            with own_style():
                axes, title = log_axes("cache size", "per thousand instructions"), MISSES[f"{level}_mpki"]
                axes.set_yscale("linear")
                axes.yaxis.set_major_locator(AutoLocator())
                for ink, curve in zip(("line0", "line1"), curves, strict=True):
                    axes.plot(
                        [cache.size for cache in curve],
                        [*curve.values()],
                        marker="o",
                        markersize=3,
                        **stroke(ink, "measured"),
                    )
                axes.set_ylim(0, max(1, axes.get_ylim()[1]))
                size_ticks(axes)
                charts.append(drawn(axes, title[0].upper() + title[1:]))
    return charts


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
