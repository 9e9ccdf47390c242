"""Writes report.html: one page that needs no other file and no network."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import FileSystemLoader, Template

from calib.core.calibration import Calibration, Parameter
from calib.core.templates import templates_in
from calib.core.tuning import Tuning
from calib.core.verdict import STAGES
from calib.report import tuning_tables, wording
from calib.report.charts import charts
from calib.report.drawing import colour
from calib.report.sketch import sketch

TEMPLATES = Path(__file__).with_name("templates")
HEADLINES = (
    *("clock", "sm_count", "rob_size", "l1d_size", "l1_size", "l2_size", "l1d_latency", "l1_latency"),
    *("l2_latency", "dram_latency", "dram_bandwidth"),
)


@dataclass(frozen=True)
class Embedded:
    """A source or a listing, and the parameters that rest on it."""

    anchor: str
    text: str
    users: list[str]


def render_page(
    calibration: Calibration, read: Callable[[str], str | None], tuning: Tuning | None = None
) -> str:
    """`read` gives the text of a try's source or listing, or None when it is gone."""
    holes = {"calibration": calibration, "files": _embedded(calibration, read), "charts": charts(calibration)}
    page = template_in(TEMPLATES, "report.html.j2")
    return page.render(**holes, headlines=_headlines(calibration), tuning=tuning, tuned=tuning_tables)


@cache
def template_in(folder: Path, name: str) -> Template:
    """Any package's page. It extends page.html.j2, and may use the macros of parts.html.j2."""
    environment = templates_in(folder, autoescape=True)
    environment.loader = FileSystemLoader([folder, TEMPLATES])
    environment.globals.update(say=wording, sketch=sketch, stages=STAGES, colour=colour)
    return environment.get_template(name)


def _headlines(calibration: Calibration) -> dict[str, Parameter]:
    found = ((name, calibration.parameters.get(name)) for name in HEADLINES)
    return {name: parameter for name, parameter in found if parameter and parameter.value is not None}


def _embedded(calibration: Calibration, read: Callable[[str], str | None]) -> dict[str, Embedded]:
    users: dict[str, list[str]] = {}
    for name, parameter in calibration.parameters.items():
        for path in {path for attempt in parameter.attempts for path in (attempt.source, attempt.listing)}:
            users.setdefault(path, []).append(name)
    return {
        path: Embedded(f"file-{at}", text, users[path])
        for at, path in enumerate(sorted(users))
        if path and (text := read(path)) is not None
    }
