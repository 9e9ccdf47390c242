"""The shell scripts that run on the far side. Every value that goes into one is quoted."""

import shlex
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calib.core.privacy import flag_words
from calib.core.templates import templates_in
from calib.places.remote.place import Place

if TYPE_CHECKING:
    from jinja2 import Environment

LONGEST_WAIT_S = 25 * 3600  # for the machine's lock; longer than any job may take


class Shell(str):
    """Text that is shell already, and so is not quoted."""


def script(name: str, /, **holes: Any) -> str:
    return _environment().get_template(f"{name}.sh.j2").render(**holes)


def job_files(place: Place, takes_turns: bool, device: int = 0) -> dict[str, str]:
    """What joins a pack to make it a job. With `takes_turns`, one machine runs its jobs one at a time."""
    settings = place.settings
    holes = {
        "variable": Shell("CC" if place.kind == "cpu" else "NVCC"),
        "compiler": settings.get("compiler", ""),
        "flags": [word for flags in settings.get("flags", ()) for word in flag_words(flags)],
        "modules": settings.get("modules", ()),
        "setup": settings.get("setup", ()),
        "container": settings.get("container", ""),
        "runtime": settings.get("runtime", ""),
        "has_gpu": place.kind == "cuda",
        "device": device,
        "time_limit_s": place.time_limit_s,
        "takes_turns": takes_turns,
        "longest_wait_s": LONGEST_WAIT_S,
    }
    return {f"{name}.sh": script(name, **holes) for name in ("job", "prepare", "measure", "compiler")}


def _quoted(value: object) -> str:
    if isinstance(value, list | tuple):
        return shlex.join(value)
    return value if isinstance(value, Shell) else shlex.quote(str(value))


@cache
def _environment() -> "Environment":
    return templates_in(Path(__file__).with_name("templates"), finalize=_quoted)
