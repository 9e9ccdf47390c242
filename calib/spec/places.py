"""Checks where a target runs: `on ssh(...)`, `on slurm(...)`, `on aws(...)`, or on a simulator."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from calib.core.checked_spec import Place, Setting
from calib.core.signature import Catalogue
from calib.spec import arguments
from calib.spec.diagnostics import Diagnostics
from calib.spec.paths import find_file, neighbours
from calib.spec.syntax import Call
from calib.spec.values import Compound, Quantity, Value, start_of

LONGEST_S = 24 * 3600
OPTION = r"--(?!clusters?=|array|wrap|wait$)[a-z][a-z-]*(=.*)?"
RUNTIMES = ("apptainer", "singularity", "podman", "docker")

# A reader gives the setting, or None. Beside it is what the argument must be.
Kind = tuple[Callable[[Value], Setting | None], str]


def _matching(pattern: str, wanted: str) -> Kind:
    def read(value: Value) -> str | None:
        held = arguments.scalar(value)
        text = "" if held is None or isinstance(held, bool | float) else str(held)
        return text if re.fullmatch(pattern, text, re.ASCII) else None

    return read, wanted


def _several(kind: Kind) -> Kind:
    def read(value: Value) -> Setting | None:
        listed = value.operands if isinstance(value, Compound) and value.operator == "[" else (value,)
        held = [kind[0](each) for each in listed]
        return None if None in held else tuple(map(str, held))

    return read, f"{kind[1]}, or a list of them"


def _truth(value: Value) -> bool | None:
    return held if isinstance(held := arguments.scalar(value), bool) else None


def _positive(value: Value) -> float | None:
    held = arguments.scalar(value)
    return held if isinstance(held, int | float) and not isinstance(held, bool) and held > 0 else None


def _seconds(value: Value) -> int | None:
    seconds = arguments.seconds(value, LONGEST_S)
    return None if seconds is None else math.ceil(seconds)


def _megabytes(value: Value) -> int | None:
    scales = {"MB": 1, "MiB": 1, "GB": 1024, "GiB": 1024}
    is_size = isinstance(value, Quantity) and value.unit in scales and value.number.isdecimal()
    return int(value.number) * scales[value.unit] if is_size and isinstance(value, Quantity) else None


TEXT = _matching(r"\s*\S.*", "a string")
# These become a command's own words, so they must not pass for its options.
NAME = _matching(r"[^-\s].*", "a string that does not start with '-'")
TRUTH: Kind = (_truth, "true or false")
TIME_LIMIT: Kind = (_seconds, "a time of up to a day, in s, min or h")
SIMULATED: dict[str, Kind] = {"config": TEXT, "time_limit": TIME_LIMIT, "blind": TRUTH}
EVERYWHERE: dict[str, Kind] = {
    "compiler": NAME,
    "flags": _several(TEXT),
    "modules": _several(NAME),
    "setup": _several(TEXT),
    "container": NAME,
    "runtime": _matching("|".join(RUNTIMES), f"one of {', '.join(RUNTIMES)}"),
    "time_limit": TIME_LIMIT,
    "price": (_positive, "the dollars that an hour costs, as a plain number"),
    "watts": (_positive, "the power that it draws, as a plain number"),
}
BY_SSH: dict[str, Kind] = {
    # OpenSSH puts the name into a ProxyCommand's shell as it is.
    "host": _matching(r"[\w\[][\w.@:/%\[\]+-]*", "a name, user@name or ssh://user@name:port"),
    "config": TEXT,
    "folder": TEXT,
}
REMOTE: Mapping[str, Mapping[str, Kind]] = {
    "ssh": EVERYWHERE | BY_SSH,
    "slurm": {
        **EVERYWHERE,
        **BY_SSH,
        **dict.fromkeys(("partition", "account", "qos"), TEXT),
        "constraint": _several(TEXT),
        "gpus": _matching(r"([\w.-]+:)?\d+", 'a number, or a type and a number, as in "h100:1"'),
        "memory": (_megabytes, "a whole number of MB or GB"),
        "exclusive": TRUTH,
        "options": _several(
            _matching(OPTION, 'an option of sbatch for one job on this cluster, as in "--nodelist=n7"')
        ),
    },
    "aws": {
        **EVERYWHERE,
        "instance": _matching(r"[a-z][a-z0-9-]*\.[a-z0-9-]+", 'an instance type, such as "c7i.large"'),
        "region": _matching(r"[a-z]+(-[a-z]+)+-\d+", 'a region, such as "us-east-1"'),
        "spot": TRUTH,
        "image": _matching(r"ami-[0-9a-f]+", 'the id of an image, as in "ami-0123abcd"'),
        "subnet": _matching(r"subnet-[0-9a-f]+", 'the id of a subnet, as in "subnet-0123abcd"'),
        "profile": TEXT,
    },
}
REQUIRED = {"ssh": ("host",), "slurm": (), "aws": ("instance", "region")}
GOES_WITH = {"config": "host", "runtime": "container"}


def check_place(call: Call, kind: str, folder: Path, catalogue: Catalogue, diagnostics: Diagnostics) -> Place:
    """A time is in seconds, and a size in megabytes. A simulator goes by the name of its emitter."""
    name, simulators = call.name, {emitter.name: emitter.kind for emitter in catalogue.emitters}
    if name.text in REMOTE:
        return _remote_place(call, folder, diagnostics)
    if name.text not in simulators:
        diagnostics.wrong_word(name.at, f"unknown place '{name}'", name.text, [*REMOTE, *simulators])
        return Place(name.text, {})
    if kind != simulators[name.text]:
        diagnostics.error(name.at, f"{name} cannot run a {kind} target")
    # Its `config` is looked for later, since this very build may emit it.
    return Place(name.text, _settings(arguments.named(call, SIMULATED, diagnostics), SIMULATED, diagnostics))


def _settings(
    given: Mapping[str, Value], kinds: Mapping[str, Kind], diagnostics: Diagnostics
) -> dict[str, Setting]:
    settings = {}
    for key, value in given.items():
        read, wanted = kinds[key]
        if (setting := read(value)) is None:
            diagnostics.error(start_of(value), f"{key} is {wanted}")
        else:
            settings[key] = setting
    return settings


def _remote_place(call: Call, folder: Path, diagnostics: Diagnostics) -> Place:
    name = call.name.text
    given = arguments.named(call, REMOTE[name], diagnostics)
    options = _settings(given, REMOTE[name], diagnostics)
    for key, other in GOES_WITH.items():
        if key in options and other not in given:
            diagnostics.error(start_of(given[key]), f"{key} needs a {other}")
    if "config" in options:
        if path := find_file(written := str(options["config"]), folder, Path()):
            options["config"] = str(path.absolute())
        else:
            message = f"there is no file {folder / written}"
            diagnostics.error(given["config"].at, message, written, neighbours(written, folder))
    # An argument that was misspelt has had its error.
    for key in REQUIRED[name] if len(given) == len(call.arguments) else ():
        if key not in given:
            diagnostics.error(call.name.at, f"{name} needs its {key}, which is {REMOTE[name][key][1]}")
    return Place(name, options)
