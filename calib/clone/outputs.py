"""Writes a clone's folder: its source, its Makefile, and what was measured, for programs and for people."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from calib.clone import tables
from calib.clone.charts import chart
from calib.clone.comparison import Comparison
from calib.clone.finished import Clone
from calib.clone.matches import Match, shown
from calib.clone.trust import never_answered
from calib.core.errors import BadInput
from calib.core.keeping import HIDDEN, Results, write_outputs
from calib.core.profile import profile_text
from calib.core.records import to_json
from calib.report.page import template_in

TEMPLATES = Path(__file__).with_name("templates")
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


def write_clone(clone: Clone, comparison: Comparison, out: Path) -> str:
    """Returns the record."""
    rows, never = comparison.matches, never_answered(clone.original)
    page = template_in(TEMPLATES, "clone.html.j2")
    texts = (
        clone.source,
        clone.makefile,
        profile_text(clone.got),
        page.render(clone=clone, comparison=comparison, never=never, chart=chart, shown=shown, tables=tables),
        "".join(f"{line}\n" for line in clone.log),
    )
    files = dict(zip(FILES, texts, strict=True))
    record = {
        "format": FORMAT,
        "converged": not comparison.unconverged,
        "matches": [
            {key: getattr(each, key) for key in ("name", "original", "clone", "error", "matched", "verdict")}
            for each in rows
        ],
        "trust": [to_json(each) for each in comparison.answers],
        "never": never,
        "kernel_share": clone.original.kernel_share,
        "plan": [to_json(each) for each in clone.parts],
        "nearest": [],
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


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
