"""Writes report.html: one page that needs no other file and no network."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, Template

from calib.core.calibration import Calibration, Parameter
from calib.core.templates import templates_in
from calib.core.tuning import Tuning
from calib.core.verdict import STAGES
from calib.report import tuning_tables, wording
from calib.report.charts import charts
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
    users: list[str] = field(default_factory=list)


def render_page(
    calibration: Calibration, read: Callable[[str], str | None], tuning: Tuning | None = None
) -> str:
    """`read` gives the text of a try's source or listing, or None when it is gone."""
    holes = {"calibration": calibration, "files": _embedded(calibration, read), "charts": charts(calibration)}
    page = environment().get_template("report.html.j2")
    return page.render(**holes, headlines=_headlines(calibration), tuning=tuning, tuned=tuning_tables)


def template_in(folder: Path, name: str) -> Template:
    """Another package's page, which may include the report's style sheet."""
    return environment().overlay(loader=FileSystemLoader([folder, TEMPLATES])).get_template(name)


@cache
def environment() -> Environment:
    made = templates_in(TEMPLATES, autoescape=True)
    made.globals.update(say=wording, sketch=sketch, stages=STAGES)
    return made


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
