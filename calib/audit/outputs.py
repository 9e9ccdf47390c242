"""Reads the sets, audits them, and writes audit.json and audit.html."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from calib.audit import summary
from calib.audit.charts import charts_of
from calib.audit.findings import Audit, audit_of
from calib.audit.sets import read_sets
from calib.audit.settings import Settings
from calib.audit.space import common_space
from calib.core.keeping import write_outputs
from calib.core.version import VERSION
from calib.report.page import template_in

FORMAT = 1
TEMPLATES = Path(__file__).with_name("templates")


def write_audit(
    reference: str, others: Sequence[str], settings: Settings, out: Path
) -> tuple[Audit, list[Path]]:
    space = common_space(read_sets(reference, others, settings), settings)
    audit, template = audit_of(space, settings), template_in(TEMPLATES, "audit.html.j2")
    page = template.render(audit=audit, charts=charts_of(audit, space), summary=summary)
    texts = {"audit.json": as_json(audit), "audit.html": page}
    write_outputs(out, texts)
    return audit, [out / name for name in texts]


def as_json(audit: Audit) -> str:
    return json.dumps({"format": FORMAT, "calib": VERSION, **asdict(audit)}, indent=1, allow_nan=False) + "\n"
