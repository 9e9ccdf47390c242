"""Writes a brief, and what is handed back about a fill that failed."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from calib.agent.answers import hole_schemas
from calib.core.calibration import Parameter
from calib.core.fill import Holes, Passage
from calib.core.protocols.fills import Question, templates_of
from calib.core.templates import fill

TEMPLATES = Path(__file__).with_name("templates")
LISTED_LINES = 30


def brief_text(
    question: Question, passages: Sequence[Passage], earlier: Holes | None = None, fault: str = ""
) -> str:
    """`fault` is what was wrong with the `earlier` fill, or with the library's own benchmark."""
    own = templates_of(question.kind)
    values = {"question": question, **own.brief_values(question)}
    return fill(
        TEMPLATES,
        "brief.md",
        question=question,
        expected=fill(own.FOLDER, "expected.md", **values) if question.expected else "",
        template=fill(own.FOLDER, f"{question.template}.md", **values),
        holes=hole_schemas(question),
        passages=passages,
        earlier=earlier,
        fault=fault,
        dumps=json.dumps,
    )


def fault_text(parameter: Parameter, listing: str, kind: str) -> str:
    """The verdict, and the part of the listing around the line that it quotes."""
    stage = next((name for name, verdict in parameter.stages.items() if verdict.failed), "code")
    lines, quoted = listing.splitlines(), re.findall("`([^`]+)`", parameter.reason)
    first = next((at for at, line in enumerate(lines) if templates_of(kind).LOOP_START in line), 0)
    if at := next((at for at, line in enumerate(lines) if at and any(text in line for text in quoted)), 0):
        lines[at] += "    <-- at fault"
        first = max(0, at - LISTED_LINES // 2)
    shown = lines[first : first + LISTED_LINES] if stage == "code" else []
    return fill(TEMPLATES, "fault.md", stage=stage, parameter=parameter, listing=shown).strip()
