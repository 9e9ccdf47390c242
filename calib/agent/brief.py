"""Writes a brief, and what is handed back about a fill that failed."""

import json
import re
from collections.abc import Sequence

from calib.agent.answers import hole_schemas
from calib.agent.c_rules import PURE_FUNCTIONS
from calib.agent.question import Question
from calib.agent.texts import render
from calib.backends.cpu.methods.bandwidth import KINDS
from calib.backends.cuda.ptx_rules import access_shape
from calib.core.calibration import Parameter
from calib.core.fill import Holes, Passage
from calib.isas.tables import architecture

LISTED_LINES = 30


def brief_text(
    question: Question, passages: Sequence[Passage], earlier: Holes | None = None, fault: str = ""
) -> str:
    """`fault` is what was wrong with the `earlier` fill, or with the library's own benchmark."""
    return render(
        "brief.md",
        question=question,
        arch=question.machine.arch,
        isa=architecture(question.machine.arch) if question.is_cpu else None,
        holes=hole_schemas(question),
        functions=[name for name in PURE_FUNCTIONS if name.removesuffix("f") == name],
        streams=KINDS,
        access=access_shape(question)[1] if question.template in ("gpu_chase", "gpu_stream") else "",
        passages=passages,
        earlier=json.dumps(earlier) if earlier else "",
        fault=fault,
        dumps=json.dumps,
    )


def fault_text(parameter: Parameter, listing: str) -> str:
    """The verdict, and the part of the listing around the line that it quotes."""
    stage = next((name for name, verdict in parameter.stages.items() if verdict.failed), "code")
    lines, quoted = listing.splitlines(), re.findall("`([^`]+)`", parameter.reason)
    at = next((at for at, line in enumerate(lines) if at and any(text in line for text in quoted)), None)
    if at is not None:
        lines[at] += "    <-- at fault"
    loop = next((at for at, line in enumerate(lines) if "SR_CLOCK" in line), 0)
    first = loop if at is None else max(0, at - LISTED_LINES // 2)
    shown = lines[first : first + LISTED_LINES] if stage == "code" else []
    return render("fault.md", stage=stage, parameter=parameter, listing=shown).strip()
