"""The shell scripts that run on the far side. Every value that goes into one is quoted."""

import shlex
from pathlib import Path
from typing import Any

from calib.core.privacy import flag_words
from calib.core.protocols.remote import RemotePlace
from calib.core.templates import templates_in

LONGEST_WAIT_S = 25 * 3600  # for the machine's lock; longer than any job may take


class Shell(str):
    """Text that is shell already, and so is not quoted."""


def _quoted(value: object) -> str:
    if isinstance(value, list | tuple):
        return shlex.join(value)
    return value if isinstance(value, Shell) else shlex.quote(str(value))


_TEMPLATES = templates_in(Path(__file__).parents[1], finalize=_quoted)
_TEMPLATES.filters["shell"] = Shell


def script(place: str, name: str, /, **holes: Any) -> str:
    """From the templates of that place's folder."""
    return _TEMPLATES.get_template(f"{place}/templates/{name}.sh.j2").render(**holes)


def job_files(place: RemotePlace, card: int = 0) -> dict[str, str]:
    """The scripts that make a job of a pack."""
    flags = [word for flags in place.settings.get("flags", ()) for word in flag_words(flags)]
    holes = {
        key: place.settings.get(key, ()) for key in ("compiler", "modules", "setup", "container", "runtime")
    }
    holes |= {"place": place, "flags": flags, "card": card, "longest_wait_s": LONGEST_WAIT_S}
    return {
        f"{name}.sh": script("remote", name, **holes) for name in ("job", "prepare", "measure", "compiler")
    }
